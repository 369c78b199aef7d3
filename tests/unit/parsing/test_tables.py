"""However a table is saved, it gives the same runs or a message that names the cause."""

import csv
import io
import json
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pandas as pd
import pyarrow.ipc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from tests.inhouse import ONE_GPU, read, unplaced, write
from trainrank.parsing import json_records

HEADER = ["Model", "GPU", "# GPUs", "Time (h)", "Tokens/s", "Cloud", "CUDA"]
ROWS = [
    ["llama", "H100", 8, 1.125, 84000.5, "zürich", "12.10"],
    ["llama", "H100", 1024, 0.25, 1234567, "a, b", "12.4"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)
EXPECTED = [
    {
        "workload": "llama",
        "accelerator": "H100",
        "accelerator_count": count,
        "minutes": hours * 60,
        "tokens_per_second": tokens,
        "provider": cloud,
        "cuda_version": cuda,
        "status": "success",
    }
    for _, _, count, hours, tokens, cloud, cuda in ROWS
]


def separated(rows, separator=",", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **style).writerows(rows)
    return text.getvalue()


def workbook(*sheets, styles=None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}") if number else book.active
        for row in rows:
            sheet.append(row)
    for cell, style in (styles or {}).items():
        book.active[cell].number_format = style
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def arrow(new_writer):
    table, sink = pyarrow.table(FRAME), io.BytesIO()
    with new_writer(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


CLEAN = separated([HEADER, *ROWS])
SAVED = {
    "csv": CLEAN,
    "tabs": separated([HEADER, *ROWS], "\t"),
    "quoted": separated([HEADER, *ROWS], quoting=csv.QUOTE_ALL, lineterminator="\r"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "german": "sep=;\nMODEL;gpu;# GPUS;time [H];tokens/s;cloud;cuda\n"
    "llama;H100;8;1,125;84.000,5;Zu\u0308rich;12.10\nllama;H100;1.024;0,25;1.234.567;a, b;12.4\n",
    "titled": separated([["Runs, autumn"], [], HEADER, [""] * 7, ROWS[0], HEADER, ROWS[1], []]),
    "units below": separated([[h.removesuffix(" (h)") for h in HEADER], [*"   h   "], *ROWS]),
    "reordered": separated([HEADER, ROWS[0], HEADER[::-1], ROWS[1][::-1]]),
    "markdown": "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in [HEADER, ["---"] * 7, *ROWS]
    ),
    "aligned": "\n".join("".join(f"{cell!s:12}" for cell in row) for row in [HEADER, *ROWS]),
    "xlsx": workbook([["Runs"], [], *([None, *row] for row in [HEADER, *ROWS])], [["a note"]]),
    "json": "// exported\n" + json.dumps(RECORDS, indent=1).replace('"12.10"', "12.10"),
    "json lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "json wrapped": json.dumps({"count": 2, "runs": [{"params": r} for r in RECORDS]}),
    "json rows": json.dumps([HEADER, *ROWS]),
    "json lists": json.dumps(FRAME.to_dict("list")),
    **{f"pandas {shape}": FRAME.to_json(orient=shape) for shape in ("columns", "split")},
    "parquet": FRAME.to_parquet(),
    "arrow": arrow(pyarrow.ipc.new_file),
    "arrow stream": arrow(pyarrow.ipc.new_stream),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_saving_gives_the_same_runs(tmp_path, way):
    runs, problems = read(write(tmp_path / "runs.dat", SAVED[way]))
    assert (unplaced(runs), problems) == (EXPECTED, [])


def test_rows_that_are_no_runs_are_named_with_their_lines(tmp_path):
    text = (
        'model,gpu,gpus,minutes,note\nw,T4,1,5,"two\nlines"\nw,T4,eight,5,\nw,T4,1,1,234,\n'
        'w,T4,2,,\nw,T4,4,"5"x,\nw,T4,0,5,\nTotal,T4,3,10,\nExported today\nw,T4,8,OOM,\n'
    )
    runs, problems = read(write(tmp_path / "r.csv", text))
    assert [(r["line"], r["status"], r.get("failure")) for r in runs] == [
        (2, "success", None),
        (11, "failed", "out_of_memory"),
    ]
    assert sorted(problems, key=lambda text: int(text.split()[2][:-1])) == [
        'r.csv, line 4: accelerator_count is "eight"; expected a whole number.',
        "r.csv, line 5: has 6 cells; the header has 5.",
        "r.csv, line 6: a measure of speed is missing.",
        "r.csv, line 7: has a stray quote.",
        "r.csv, line 8: accelerator_count is 0; expected 1 or more, unless the accelerator is CPU.",
        "r.csv, line 9: sums up other rows; not a row of its own.",
        "r.csv, line 10: has 1 cell; the header has 5.",
    ]


def test_a_bad_line_of_json_lines_spares_the_others(tmp_path):
    text = '{"minutes": 1}\n{"minutes": 2, "minutes": 3}\n{oops\n[1]\n{"minutes": 4}\n'
    runs, problems = read(write(tmp_path / "r", text), ONE_GPU)
    assert [run["line"] for run in runs] == [1, 5]
    assert [problem.split(":")[0] for problem in problems] == [f"r, line {n}" for n in (2, 3, 4)]


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    rows = [
        ["Duration", "MFU", "Date", "CUDA"],
        [time(1, 30), 0.464, datetime.fromisoformat("2025-04-03"), 12.1],
        [timedelta(hours=26), None, 45750, None],
        [2, None, None, None],
    ]
    styles = {"B2": "0.0%", "D2": "0.00", "A4": '0 "h"'}
    runs, problems = read(write(tmp_path / "r", workbook(rows, styles=styles)), ONE_GPU)
    assert ([run["minutes"] for run in runs], problems) == ([90, 26 * 60, 120], [])
    assert (runs[0]["mfu"], runs[0]["cuda_version"]) == (0.464, "12.10")
    assert [f"{run['started_at']:%F}" for run in runs[:2]] == ["2025-04-03"] * 2


def zipped(name, size):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(size))
    return saved.getvalue()


REFUSED = {
    "no table": "",
    "not closed": 'minutes,note\n1,"open\n2,x\n',
    "into one cell": 'minutes,a,b,note\n1,a,b,"15 inch\n2,a,b,rack 19"\n',
    "zero bytes": b"minutes,a\n1,2\n\0\0\0\0",
    "ends too soon": json.dumps(RECORDS)[:-30],
    "more follows": json.dumps(RECORDS) * 2,
    "nested deeper": '{"a":' * 5000 + "1" + "}" * 5000,
    "half-written workbook": workbook([HEADER])[:900],
    "half-written Parquet": FRAME.to_parquet()[:-9],
    "not an xlsx": zipped("runs.csv", 1),
    "gzip": b"\x1f\x8b\x08",
    "2,000,000 rows": "minutes\n" + "1\n" * 2_000_200,
    "5,000 columns": "minutes,gpu" + ",a" * 5000 + "\n1,T4" + ",1" * 5000,
    "4,194,304 characters": "a" * 2**23,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_trusted_is_refused_whole(tmp_path, cause):
    runs, problems = read(write(tmp_path / "r", REFUSED[cause]), ONE_GPU)
    assert (runs, cause in problems[-1]) == ([], True)


def test_files_past_the_size_limit_are_not_opened(tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(2**29 + 1)
    assert "limit of 512 MB" in read(tmp_path / "big.csv")[1][0]
    monkeypatch.setattr("trainrank.parsing.workbook.MAX_FILE_BYTES", 2**20)
    assert "unpacks to" in read(write(tmp_path / "r", zipped("xl/workbook.xml", 2**21)))[1][0]


@pytest.mark.slow
@settings(max_examples=150)
@given(st.sampled_from(list(SAVED)), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=6))
def test_a_damaged_file_gives_runs_or_a_reason(tmp_path_factory, way, where, lost, noise):
    saved = SAVED[way] if isinstance(SAVED[way], bytes) else SAVED[way].encode()
    cut = int(where * len(saved))
    path = tmp_path_factory.getbasetemp() / "damaged"
    assert any(read(write(path, saved[:cut] + noise + saved[cut + lost :])))


@given(st.lists(st.text('[]{}"\\x', max_size=5), min_size=1, max_size=6))
def test_a_json_list_is_counted_before_it_is_read(notes):
    text = json.dumps({"runs": [{"note": note, "more": [{}]} for note in notes], "x": [[]] * 9})
    with pytest.MonkeyPatch.context() as small:
        small.setattr(json_records, "MAX_ROWS", 0)
        small.setattr(json_records, "check_size", lambda rows, _: counted.append(rows))
        counted = []
        json_records.read_json(text, lambda _: False)
    assert counted == [len(notes)]


@pytest.mark.parametrize("epoch", [MAC_EPOCH, WINDOWS_EPOCH])
def test_a_time_of_over_a_day_is_read_in_either_calendar(tmp_path, epoch):
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.append(["precision", "duration"])
    book.active.append(["bf16", 1.5])
    book.active["B2"].number_format = "h:mm:ss"
    book.save(tmp_path / "runs.xlsx")
    (run,), _ = read(tmp_path / "runs.xlsx", ONE_GPU)
    assert run["minutes"] == pytest.approx(36 * 60)
