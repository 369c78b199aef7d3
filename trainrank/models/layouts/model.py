"""Declares the model that compares a team's parallel layouts that differ in a single choice."""

from collections.abc import Iterator

import pandas as pd

from trainrank.models.declaration import Model, Outputs
from trainrank.models.matching import log_medians, matched_effect
from trainrank.rows import Values
from trainrank.schemas.layouts import CHOICES, LAYOUT_EFFECTS
from trainrank.text import as_text


def layout_effects(layouts: pd.DataFrame) -> Outputs:
    own = layouts[(layouts.source == "inhouse") & layouts.group_id.duplicated(keep=False)]
    rows: list[Values] = [
        {"group_id": name, "workload": workload, **effect}
        for (name, workload), group in own.groupby(["group_id", "workload"])
        for choice in CHOICES
        if group[choice].nunique() > 1
        for effect in _choice_effects(group, choice)
    ]
    return {"layout_effects": rows}


def _choice_effects(group: pd.DataFrame, choice: str) -> Iterator[Values]:
    """The effect on speed of each value of one choice, with all other choices held equal.

    The data degree and the global batch follow from the choices, so they are not matched.
    """
    levels = dict(iter(group.groupby(choice)))
    others = ["workload", *(name for name in CHOICES if name != choice)]
    speeds = {level: log_medians(rows, others, "relative_speed") for level, rows in levels.items()}
    # Against the lowest value that ever ran.
    base = next((level for level in levels if speeds[level]), None)
    for level, rows in levels.items():
        if base is not None and level != base:
            matched = matched_effect(speeds[base], speeds[level], least=1)
            yield {
                "choice": choice,
                "level": as_text(level),
                "base_level": as_text(base),
                **(vars(matched) if matched else {"matches": 0}),
                "layout_count": len(rows),
                "out_of_memory_count": (rows.outcome == "out_of_memory").sum(),
            }


LAYOUTS = Model("layouts", ("parallel_layouts",), (LAYOUT_EFFECTS,), layout_effects)
