"""Makes up small files of runs, in which one file's values could settle another's doubt."""

import csv
import io
import json

from hypothesis import strategies as st

# By heading, the cells to choose from. Any sound cell comes first.
_NEEDED = [
    {"model": ["w", "w", "Other Model", "", "/home/ann/m"]},
    {"gpu": ["8xH100", "1xT4", "H100", "2", ""], "gpus": ["8xA100", "4"]},
    {
        "minutes": ["1.5", "12", "2,5", "1.234", "1,234", "OOM", "0", "1e999", "12:30", ""],
        "time": ["3 h", "2 h", "2.5", "40 min", "nan"],
        "tokens/s/gpu": ["900", "1.500", "12,5", "-1", "failed"],
        "step_time_s": ["0.5", "0", "slow"],
    },
]
_OPTIONAL = {
    "num_gpus": ["8", "0", "1.024", "2.5", "many", "99999999", ""],
    "nodes": ["1", "2", "0", "n/a"],
    "date": ["01/02/2025", "13/02/2025", "02/13/2025", "2025-03-04 05:06", "soon"],
    "end_time": ["2025-03-04 07:08", "2025-03-05"],
    "mfu": ["0.4", "45", "38%", "1.7", "140%", ""],
    "loss": ["2.1", "NaN", "inf", "1e99", "low"],
    "status": ["finished", "failed", "running", "odd", "timeout"],
    "exit_code": ["0", "1:0", ""],
    "error": ["", "CUDA out of memory"],
    "confirmed": ["true", "no", "perhaps"],
    "batch_size": ["64", "-3", "nan"],
    "epochs": ["3", "-0.5", "0"],
    "seconds": ["60", "90"],
    "user": ["ann", "bob"],
    "note": ["/scratch/ann/x", "/scratch/bob/x", "e\u0301te\u0301", "a@example.com", "-"],
    "tokens": ["1000", "2000"],
}
_NOT_TABLES = ["", "just a few words\n", '{"model": ', "a,b\n1,2\n", "\0\0\0", "#!/bin/sh\nls\n"]


@st.composite
def tables(draw):
    """A table's rows, each a dict by heading."""
    choices = {}
    for alternatives in draw(st.sampled_from([_NEEDED] * 6 + [_NEEDED[1:], _NEEDED[:2]])):
        heading = draw(st.sampled_from(list(alternatives)))
        choices[heading] = alternatives[heading]
    for heading in draw(st.lists(st.sampled_from(list(_OPTIONAL)), min_size=2, max_size=7)):
        choices[heading] = _OPTIONAL[heading]
    header = draw(st.permutations(list(choices)))
    return [
        {heading: draw(st.sampled_from(choices[heading])) for heading in header}
        for _ in range(draw(st.integers(1, 3)))
    ]


@st.composite
def files(draw):
    """A file's suffix and text."""
    form = draw(st.sampled_from([",", ";", "json", ",", ";", "jsonl", "open", "other"]))
    if form == "other":
        return ".txt", draw(st.sampled_from(_NOT_TABLES))
    rows = draw(tables())
    if form == "json":
        return ".json", json.dumps(rows if rows[1:] else rows[0])
    if form == "jsonl":
        return ".jsonl", "".join(json.dumps(row) + "\n" for row in rows)
    writer = csv.writer(text := io.StringIO(), delimiter=";" if form == ";" else ",")
    writer.writerows([rows[0], *(row.values() for row in rows)])
    return ".csv", text.getvalue().rstrip() if form == "open" else text.getvalue()
