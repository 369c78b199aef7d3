"""Conversions between units of energy."""

KJ_PER_KWH = 3600
BTU_PER_KWH = 3412.14
