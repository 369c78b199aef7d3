"""Quality checks that a publication must pass. Only this package imports Great Expectations."""

from trainrank.usage_reports import switch_off_usage_reports

switch_off_usage_reports()
