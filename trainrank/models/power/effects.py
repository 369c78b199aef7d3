"""What cooling, stated power and each choice of layout are worth, with all else held equal."""

from collections.abc import Iterator
from dataclasses import asdict
from math import log

import pandas as pd

from trainrank.models.diagnosis.gaps import as_text
from trainrank.models.matching import Stratum, matched_effect, stratum_medians
from trainrank.rows import Row, grouped
from trainrank.schemas.levers import CHOICES, LAYOUT_EFFECTS, POWER_EFFECTS
from trainrank.validation import conform_rows, records

_MATCHED_ON = ["workload", "accelerator", "accelerator_count", "round"]


def power_effects(comparable: pd.DataFrame) -> pd.DataFrame:
    public = comparable[comparable.is_verified & (comparable.accelerator_count > 0)]
    results = records(public[[*_MATCHED_ON, "minutes", "cooling", "stated_power_w"]])
    rows = list(_against_base(results, "cooling", "air"))
    for chip, own in grouped((r for r in results if r["stated_power_w"]), "accelerator").items():
        lowest = min(result["stated_power_w"] for result in own)
        rows += [
            row | {"accelerator": chip} for row in _against_base(own, "stated_power_w", lowest)
        ]
    return conform_rows(POWER_EFFECTS, rows)


def layout_effects(layouts: pd.DataFrame) -> pd.DataFrame:
    own = layouts[(layouts.source == "inhouse") & layouts.group_id.duplicated(keep=False)]
    rows = [
        {"group_id": name, "workload": group[0]["workload"]} | effect
        for name, group in grouped(records(own), "group_id").items()
        for choice in CHOICES
        for effect in _choice_effects(group, choice)
    ]
    return conform_rows(LAYOUT_EFFECTS, rows)


def _medians(rows: list[Row], keys: list[str], measure: str) -> dict[Stratum, float]:
    known = [row for row in rows if row[measure]]
    strata = (tuple(row[key] for key in keys) for row in known)
    return stratum_medians(strata, (log(row[measure]) for row in known))


def _against_base(results: list[Row], factor: str, base: object) -> Iterator[Row]:
    levels = {
        k: _medians(rows, _MATCHED_ON, "minutes") for k, rows in grouped(results, factor).items()
    }
    for level in levels.keys() - {base, None}:
        if matched := matched_effect(levels.get(base, {}), levels[level]):
            names = {"factor": factor, "level": as_text(level), "base_level": as_text(base)}
            yield names | asdict(matched)


def _choice_effects(group: list[Row], choice: str) -> Iterator[Row]:
    """The data degree and the global batch follow from the choices, so they are not matched."""
    levels = grouped((row for row in group if row[choice] is not None), choice)
    others = ["workload", *(name for name in CHOICES if name != choice)]
    speeds = {level: _medians(rows, others, "relative_speed") for level, rows in levels.items()}
    # Against the lowest value that ever ran.
    base = next((level for level in sorted(levels) if speeds[level]), None)
    for level, rows in levels.items():
        if base is not None and level != base:
            matched = matched_effect(speeds[base], speeds[level], least=1)
            yield {
                "choice": choice,
                "level": as_text(level),
                "base_level": as_text(base),
                **(asdict(matched) if matched else {"matches": 0}),
                "layout_count": len(rows),
                "out_of_memory_count": sum(row["outcome"] == "out_of_memory" for row in rows),
            }
