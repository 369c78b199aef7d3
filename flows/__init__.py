"""Prefect flows: the order of the tasks, and the parameters that people set."""

from trainrank.usage_reports import switch_off_usage_reports

switch_off_usage_reports()
