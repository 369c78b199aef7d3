"""Tells which of a table's runs failed: by a status, an exit code, an error, or a NaN loss."""

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from trainrank.parsing.column_values import Column
from trainrank.parsing.fields import SPEEDS
from trainrank.parsing.headings import recognise
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import EXACT, Cells, Sheet
from trainrank.parsing.words import failure_in

_NOT_FINITE = rf"(?i)^\s*{EXACT}?[-+]?(?:nan(?:\(ind\))?|inf(?:inity)?|∞)\s*$"
_FALSE = pyarrow.scalar(False)
_KEPT_AS_FAILED = "its loss is not a number, so it counts as diverged; else --set confirmed=true"
_UNCLEAR = "its loss is NaN, which this file also writes for empty cells; left unknown"


def rows_without_finite_loss(sheet: Sheet, options: Options) -> tuple[list[int], bool]:
    """The rows whose loss is NaN or infinite, and whether the file's NaN only means "empty"."""
    in_losses, means_empty = np.zeros(len(sheet.lines), bool), False
    mapped = options.columns.get("final_loss", "").strip().lower()
    fields = [h.field.name if (h := recognise(name)) else None for name in sheet.header]
    for name, field, cells in zip(sheet.header, fields, sheet.columns, strict=True):
        if field == "final_loss" or (mapped and name.strip().lower() == mapped):
            in_losses |= _not_finite(cells)
    if in_losses.any():
        # A run that diverged may lack its speed too, so only the other rows can tell.
        others = (
            cells
            for field, cells in zip(fields, sheet.columns, strict=True)
            if field and field != "final_loss"
        )
        means_empty = any((_not_finite(cells) & ~in_losses).any() for cells in others)
    return np.flatnonzero(in_losses).tolist(), means_empty


def _not_finite(cells: Cells) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
    return np.asarray(pc.match_substring_regex(cells, _NOT_FINITE).fill_null(_FALSE), bool)


def failure_words(columns: dict[str, Column], row_count: int) -> pyarrow.Array:
    """Each row's first word for a failure, such as OOM, in any of its columns."""
    words: dict[int, str] = {}
    # The status comes last: OOM in a number column says more than its "failed".
    for name in sorted(columns, key=lambda name: name == "status"):
        words = columns[name].failures | words
    if not words:
        return pyarrow.nulls(row_count, "string")
    return pyarrow.array(map(words.get, range(row_count)), "string")


def mark_failures(rows: pd.DataFrame) -> None:
    """Sets each row's status and failure. The column `failure` comes with the failure words."""
    failure = rows.failure
    if "error_message" in rows:
        failure = failure.fillna(rows.error_message.map(failure_in, na_action="ignore"))
    if "exit_code" in rows:
        is_error = ~rows.exit_code.str.fullmatch(r"[0.:]+").fillna(True)
        failure = failure.fillna("exit code " + rows.exit_code.where(is_error))
    if "succeeded" in rows:
        failure = failure.mask(failure.isna() & ~rows.succeeded.fillna(True), "failed")
    status = rows.get("status", pd.Series(pd.NA, rows.index, dtype="string"))
    rows["status"] = status.fillna("success").mask(failure.notna(), "failed")
    rows["failure"] = failure.mask(failure == "failed")
    for name in rows.columns.intersection(list(SPEEDS)):
        rows[name] = rows[name].mask((rows.status != "success") & (rows[name] == 0))


def mark_diverged(rows: pd.DataFrame, places: list[int], *, is_unclear: bool) -> dict[int, str]:
    """Fails the successful runs among these, unless confirmed. Returns a remark for each."""
    if not places:
        return {}
    is_found = rows.index.isin(places) & (rows.status == "success")
    if "confirmed" in rows:
        is_found &= ~rows.confirmed.fillna(False)
    if not is_unclear:
        rows.loc[is_found, ["status", "failure"]] = ["failed", "diverged"]
        if "final_loss" in rows:
            rows.loc[is_found, "final_loss"] = None
    return dict.fromkeys(rows.index[is_found], _UNCLEAR if is_unclear else _KEPT_AS_FAILED)
