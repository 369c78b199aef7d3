"""Prefect tasks, made from the registered sources, the SQL files and the registered models."""

from trainrank.usage_reports import switch_off_usage_reports

switch_off_usage_reports()
