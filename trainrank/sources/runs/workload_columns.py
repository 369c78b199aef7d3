"""Reads a table that has a column of speeds for each workload, as one run per row and column."""

from dataclasses import replace

import pyarrow
import pyarrow.compute as pc

from trainrank.errors import BadFileError
from trainrank.parsing.column_matching import mapped_places, tidy
from trainrank.parsing.fields import SPEEDS, field_named
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import EXACT, Sheet, check_size, take_rows
from trainrank.text import counted

_SPEED, _WORKLOAD = "each workload's column", "the columns' headings"


def stack_workloads(sheet: Sheet, options: Options) -> tuple[Sheet, Options, list[str]]:
    """Stacks the columns that a speed's --map joins by +. Returns the options to read that with."""
    speeds = (
        (name, typed)
        for name, typed in options.run_columns.items()
        if "+" in typed and field_named(name)[0].name.startswith(SPEEDS)
    )
    name, typed = next(speeds, ("", ""))
    if not name or len(places := mapped_places(sheet := tidy(sheet), typed)) == 1:
        return sheet, options, []
    if "workload" in {*options.values, *options.columns}:
        raise BadFileError(f"the columns of {name} name the workloads; give no other workload")
    size = len(sheet.lines)
    check_size(size * len(places), len(sheet.header) - len(places) + 2)
    shared = {
        sheet.header[p]: [c] * len(places) for p, c in enumerate(sheet.columns) if p not in places
    }
    parts = shared | {
        _SPEED: [sheet.columns[place] for place in places],
        _WORKLOAD: [pyarrow.chunked_array([pyarrow.repeat(sheet.header[p], size)]) for p in places],
    }
    columns = [
        pyarrow.chunked_array([k for c in part for k in c.chunks]) for part in parts.values()
    ]
    stacked = replace(sheet, header=list(parts), columns=columns, lines=sheet.lines * len(places))
    # Such tables write 0 or nothing where a workload was not run.
    is_empty = pc.match_substring_regex(columns[-2], rf"^{EXACT}?0+(?:[.,]0*)?$").fill_null(True)
    runs = take_rows(stacked, pc.indices_nonzero(pc.invert(is_empty)).to_pylist())
    skipped = len(stacked.lines) - len(runs.lines)
    notes = [f"Taken as not run: {counted(skipped, 'cell')} with 0 or nothing."] * bool(skipped)
    mapped = options.columns | {name: _SPEED, "workload": _WORKLOAD}
    return runs, replace(options, columns=mapped), notes
