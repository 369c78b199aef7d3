"""The Prefect server that `trainrank serve` and `trainrank run` start and stop."""

from trainrank.usage_reports import switch_off_usage_reports

switch_off_usage_reports()
