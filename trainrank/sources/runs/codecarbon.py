"""Reads CodeCarbon's emissions.csv, whose headings suggest other things than they mean.

A row holds a run's totals so far, and `timestamp` is when it was written. `gpu_power` may be just
the last reading, of all GPUs together, so power is worked out from `gpu_energy`.
"""

from dataclasses import replace

import pandas as pd

from trainrank.errors import BadFileError
from trainrank.parsing.column_matching import Match, tidy
from trainrank.parsing.column_values import parse_columns
from trainrank.parsing.fields import Field
from trainrank.parsing.headings import words_of
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import Meaning, Sheet, take_rows, with_columns
from trainrank.schemas.columns import MOMENT, NUMBER, TEXT
from trainrank.text import counted
from trainrank.validation import records

FORMAT = "CodeCarbon's emissions"
_ITS_OWN = {"duration", "emissions", "energy_consumed"}
_KINDS = {"timestamp": MOMENT, "run_id": TEXT, "task_name": TEXT}
_KINDS |= dict.fromkeys(["duration", "gpu_energy", "gpu_count", "pue"], NUMBER)
_MEANINGS = {
    "duration": Meaning("minutes", "s"),
    "timestamp": Meaning(None),
    "gpu_power": Meaning(None, "w"),
    **dict.fromkeys(["gpu_energy", "energy_consumed"], Meaning(None, "kwh")),
}


def is_emissions(sheet: Sheet) -> bool:
    return set(map(_as_written, sheet.header)) >= _ITS_OWN


def _as_written(heading: str) -> str:
    """A heading as CodeCarbon spells it, whatever a spreadsheet's user has made of it."""
    return "_".join(words_of(heading[:100]))


def read_emissions(sheet: Sheet, options: Options) -> tuple[Sheet, list[str]]:
    """Each run's last row, with its start and its power per GPU; and notes on how it was read."""
    sheet = tidy(sheet)
    rows = _parsed(sheet, options)
    # A task's rows share their tracker's id, and are no running totals.
    is_total = rows.run_id.notna() & rows.task_name.isna()
    by_length = rows[is_total].sort_values("duration", kind="stable", na_position="first")
    rows = rows.drop(index=by_length.index[by_length.run_id.duplicated(keep="last")])
    earlier = counted(len(sheet.lines) - len(rows), "row")
    notes = [f"Passed over: {earlier} of totals so far, of runs that have a later one."]
    notes *= len(rows) < len(sheet.lines)
    seconds = rows.duration.where(rows.duration.between(1e-6, 1e9))
    # It multiplies every energy by the building's PUE.
    joules = 3.6e6 * rows.gpu_energy.where(rows.gpu_energy > 0) / rows.pue.fillna(1)
    derived = {
        "started_at": rows.timestamp - pd.to_timedelta(seconds.astype(float), "s").dt.round("s"),
        "average_power_w": joules / seconds / rows.gpu_count.where(rows.gpu_count > 0),
    }
    known = records(pd.DataFrame(derived))
    runs = with_columns(
        take_rows(sheet, rows.index.tolist()), **{n: [row[n] for row in known] for n in derived}
    )
    meanings = {name: m for name in runs.header if (m := _MEANINGS.get(_as_written(name)))}
    return replace(runs, meanings=meanings), notes


def _parsed(sheet: Sheet, options: Options) -> pd.DataFrame:
    matches = {
        name: Match(Field(name, _KINDS[name]), None, sheet.columns[place], (place,), name)
        for place, name in enumerate(map(_as_written, sheet.header))
        if name in _KINDS
    }
    columns = parse_columns(sheet, matches, options)
    if "timestamp" in columns and (faults := columns["timestamp"].faults):
        raise BadFileError(faults[min(faults)], sheet.lines[min(faults)])
    rows = pd.DataFrame({name: column.values for name, column in columns.items()})
    return rows.reindex(columns=list(_KINDS)).astype({n: kind.dtype for n, kind in _KINDS.items()})
