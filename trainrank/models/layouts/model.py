"""Declares the model that compares a team's parallel layouts that differ in a single choice."""

from collections.abc import Iterator

import pandas as pd

from trainrank.models.columns import Columns
from trainrank.models.declaration import Model, Outputs
from trainrank.models.matching import log_medians, matched_effect
from trainrank.rows import Values
from trainrank.schemas.layouts import CHOICES, LAYOUT_EFFECTS
from trainrank.text import as_text


def layout_effects(layouts: pd.DataFrame) -> Outputs:
    own = layouts[(layouts.source == "inhouse") & layouts.group_id.duplicated(keep=False)]
    rows: list[Values] = [
        {"group_id": name, "workload": group["workload"][0], **effect}
        for name, group in Columns.of(own).groups("group_id")
        for choice in CHOICES
        if group.count(choice, among=group.known(choice)) > 1
        for effect in _choice_effects(group, choice)
    ]
    return {"layout_effects": rows}


def _choice_effects(group: Columns, choice: str) -> Iterator[Values]:
    """The effect on speed of each value of one choice, with all other choices held equal.

    The data degree and the global batch follow from the choices, so they are not matched.
    """
    levels = dict(group.groups(choice))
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
                "out_of_memory_count": (rows["outcome"] == "out_of_memory").sum(),
            }


LAYOUTS = Model(
    "layouts",
    inputs=("parallel_layouts",),
    outputs=(LAYOUT_EFFECTS,),
    fit=layout_effects,
    refit_by="workload",
)
