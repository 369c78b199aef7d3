"""Conversions between units of energy and of time."""

KJ_PER_KWH = 3600
BTU_PER_KWH = 3412.14
MINUTES_PER_DAY = 1440
# A twelfth of 365 days, as clouds bill a month.
HOURS_PER_MONTH = 730
