"""Declares the model of how MLPerf's times differ by cooling and by stated power limit."""

from collections.abc import Iterator

import pandas as pd

from trainrank.models.columns import Columns
from trainrank.models.declaration import Model, Outputs
from trainrank.models.matching import log_medians, matched_effect
from trainrank.rows import Values
from trainrank.schemas.power import POWER_EFFECTS
from trainrank.text import as_text

_MATCHED_ON = ["workload", "accelerator", "accelerator_count", "round"]


def power_effects(comparable: pd.DataFrame) -> Outputs:
    public = Columns.of(comparable[comparable.is_verified & (comparable.accelerator_count > 0)])
    rows = list(_against_base(public, "cooling", "air"))
    for name, own in public.take(public["stated_power_w"] > 0).groups("accelerator"):
        effects = _against_base(own, "stated_power_w", own["stated_power_w"].min())
        rows += [row | {"accelerator": name} for row in effects]
    return {"power_effects": rows}


def _against_base(results: Columns, factor: str, base: object) -> Iterator[Values]:
    usual = log_medians(results.take(results[factor] == base), _MATCHED_ON, "minutes")
    for level, rows in results.take(results[factor] != base).groups(factor):
        if matched := matched_effect(usual, log_medians(rows, _MATCHED_ON, "minutes")):
            names = {"factor": factor, "level": as_text(level), "base_level": as_text(base)}
            yield names | vars(matched)


POWER = Model("power", ("comparable_results",), (POWER_EFFECTS,), power_effects)
