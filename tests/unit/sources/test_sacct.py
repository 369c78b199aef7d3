"""Jobs from dumps of sacct, and from a stand-in for the program."""

import csv
import json
from collections import Counter
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.processes import SHARED
from trainrank.errors import SourceError, SourceTimeoutError
from trainrank.sources.connected import slurm
from trainrank.sources.connected.query import Query
from trainrank.sources.connected.sacct_table import read_table

SAMPLE = SHARED / "samples/host/sacct_P_noheader.txt"
JOB = {
    "JobID": "120_4",
    "JobIDRaw": "124",
    "JobName": "secret-plan",
    "User": "alice",
    "State": "CANCELLED by 1001",
    "Submit": "2025-03-01T09:00:00",
    "Start": "2025-03-01T10:00:00",
    "End": "2025-03-02T12:00:00",
    "Elapsed": "1-02:00:00",
    "NodeList": "gpu[01,03]",
    "AllocTRES": "cpu=8,gres/gpu:a100=16,gres/gpu=16,gres/gpumem=0,node=2",
}
ROW = {
    "job_id": "124",
    "array_job_id": "120_4",
    "state": "cancelled",
    "started_at": "2025-03-01T10:00:00",
    "ended_at": "2025-03-02T12:00:00",
    "minutes": 1560,
    "node_count": 2,
    "hosts": "gpu[01,03]",
    "accelerator": "a100",
    "accelerator_count": 16,
    "line": 2,
}
WAITING = {"State": "PENDING", "End": "Unknown", "NodeList": "None assigned", "AllocTRES": ""}
day = datetime.fromisoformat


def table(*jobs, delimiter="|", end=""):
    rows = [jobs[0].keys(), *(job.values() for job in jobs)]
    return "".join(delimiter.join(row) + end + "\n" for row in rows)


def fixed(*jobs):
    rows = [JOB.keys(), ["-" * 60] * len(JOB), *(job.values() for job in jobs)]
    return "".join(" ".join(c.encode().rjust(60).decode() for c in row) + " \n" for row in rows)


@pytest.fixture
def pull(tmp_path):
    def pull(text, **query):
        (tmp_path / "jobs.txt").write_text(text)
        return list(slurm.pull(Query(str(tmp_path / "jobs.txt"), **query)))

    return pull


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_dump_that_windows_saved(tmp_path, encoding, line_end):
    file = tmp_path / "jobs.txt"
    file.write_text(table(JOB | {"JobName": "größe"}), encoding, newline=line_end)
    assert [pulled.rows for pulled in slurm.pull(Query(str(file)))] == [[ROW]]


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the real dump")
def test_the_real_dump_without_a_header():
    jobs = [row for pulled in slurm.pull(Query(str(SAMPLE))) for row in pulled.rows]
    assert Counter(job["state"] for job in jobs) == {
        "completed": 49, "running": 32, "pending": 31, "cancelled": 5, "timeout": 3, "failed": 2,
    }  # fmt: skip
    assert sum(job["accelerator_count"] > 0 for job in jobs) == 65
    assert round(sum(job["accelerator_count"] * job["minutes"] for job in jobs) / 60, 2) == 933.34


@pytest.mark.parametrize(
    "text",
    [
        table(JOB, JOB | {"JobID": "120_4.batch", "JobIDRaw": "124.batch"}),
        table(JOB, end="|"),
        table(JOB, delimiter=";"),
        table(JOB, delimiter="\t"),
        table(JOB | {"JobName": "a^|^b"}, delimiter="^|^"),
        table(JOB | {"JobName": "a|b|c"}),
        table(JOB | {"Start": "2025-03-01T11:00:00+0100", "End": "1740916800"}),
        table({name.upper(): cell for name, cell in reversed(JOB.items())}),
        "\ufeff" + table(JOB).replace("\n", "\r\n"),
    ],
)
def test_every_layout_gives_the_same_job(pull, text):
    [job] = pull(text)
    assert (job.rows, job.ended_at) == ([ROW], day("2025-03-02T12:00"))
    assert "alice" not in repr(job)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Jobs of March\n$ sacct -P -o JobID,State\n" + table(JOB), 4),
        ("$ sacct\n" + fixed(JOB), 4),
        ('"' + table(JOB, delimiter='"|"').replace("\n", '"\n"')[:-1], 2),
        (table(JOB).replace("|", " |", len(JOB) - 1), 2),
    ],
)
def test_a_title_quotes_or_a_padded_header_change_nothing(pull, text, line):
    assert [pulled.rows for pulled in pull(text)] == [[ROW | {"line": line}]]


def test_an_id_that_became_a_decimal_is_not_taken_for_a_step(pull):
    (remarks,) = pull(table(JOB | {"JobIDRaw": "124.0"}))
    assert [(bad.line, bad.reason) for bad in remarks.rejections] == [(2, "has no job id")]


def test_a_dump_that_a_spreadsheet_saved(pull, tmp_path):
    with (tmp_path / "saved.csv").open("w") as file:
        csv.writer(file).writerows([JOB.keys(), JOB.values()])
    assert pull((tmp_path / "saved.csv").read_text())[0].rows == [ROW]


def test_fixed_widths_are_read_unless_a_cell_is_cut_off(pull):
    remarks, job = pull(
        fixed(JOB | {"JobName": "größe+", "State": "CANCELLED+"}, JOB | {"NodeList": "gpu[01-0+"})
    )
    assert job.rows == [ROW | {"line": 3}]
    [rejection] = remarks.rejections
    assert str(rejection).startswith("jobs.txt, line 4: NodeList is cut off")


@pytest.mark.parametrize(
    ("tres", "gpus"),
    [
        ("cpu=1,gres/gpumem=40G", (None, 0)),
        ("gres/gpu=4", (None, 4)),
        ("gres/gpu:h100=4", ("h100", 4)),
        ("gres/gpu:a100=2,gres/gpu:h100=4,gres/gpu=6", (None, 6)),
        ("gres/gpu:a100=2,gres/gpu=6", (None, 6)),
    ],
)
def test_gpus_are_counted_once(pull, tres, gpus):
    [row] = pull(table(JOB | {"AllocTRES": tres}))[0].rows
    assert (row["accelerator"], row["accelerator_count"]) == gpus


def test_missing_columns_are_unknown_and_named(pull):
    remarks, job = pull("JobID|State\n7|OUT_OF_MEMORY\n")
    assert "lacks Start, End, NodeList and AllocTRES" in remarks.notes[0]
    stated = {name: value for name, value in job.rows[0].items() if value is not None}
    assert stated == {"job_id": "7", "state": "out_of_memory", "line": 2}


@pytest.mark.parametrize(
    "name", ["JobIDRaw", "State", "Start", "End", "Elapsed", "NodeList", "AllocTRES"]
)
def test_a_bad_line_is_rejected_until_it_is_put_right(pull, name):
    remarks, job = pull(table(JOB, JOB | {name: "alice["}) + "125|12")
    assert job.rows == [ROW]
    assert [rejection.line for rejection in remarks.rejections] == [3, 4]
    assert "alice" not in repr(remarks)
    [cleared] = pull(table(JOB), stamps={p.key: p.stamp for p in (remarks, job)})
    assert (cleared.key, cleared.rejections) == (remarks.key, [])


@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", table(JOB).split("\n")[1], "1|" * 31 + "\n"])
def test_an_unknown_table_is_refused_with_the_command_to_use(pull, text):
    with pytest.raises(SourceError, match="Save it with: TZ=UTC sacct"):
        pull(text)


def test_a_job_replaces_its_earlier_self_but_not_another_with_its_id(pull):
    [waiting], [ended] = pull(table(JOB | WAITING)), pull(table(JOB))
    assert waiting.key == ended.key
    assert waiting.stamp != ended.stamp
    assert (waiting.rows[0]["started_at"], waiting.rows[0]["hosts"]) == (None, None)
    assert len(pull(table(JOB, JOB | {"Submit": "2025-03-02T12:00:01"}))) == 2
    plain = {name: cell for name, cell in JOB.items() if name != "Submit"}
    assert len(pull(table(plain | WAITING, plain, plain | {"Start": "2025-03-02T01:00:00"}))) == 2


def test_appended_dumps_give_the_last_state_once(pull):
    [job] = pull(text := table(JOB | WAITING) + table(JOB))
    assert job.rows[0]["state"] == "cancelled"
    assert pull(text, stamps={job.key: job.stamp}) == []


def test_dates_choose_from_a_dump_only_in_a_backfill(pull):
    assert pull(table(JOB), since=day("2025-04-01"))
    assert pull(table(JOB), since=day("2025-03-02"), until=day("2025-03-03"))
    assert not pull(table(JOB), since=day("2025-04-01"), until=day("2025-05-01"))
    assert not pull(table(JOB), until=day("2025-02-01"))


def test_a_dump_has_limits(pull, monkeypatch):
    [remarks] = pull("JobID|State|Start|End|NodeList|AllocTRES\n" + "x\n" * 1500)
    assert str(remarks.rejections[-1]) == "jobs.txt, line 1002: is bad, as are 499 later lines."
    monkeypatch.setattr(slurm, "MAX_DUMP_BYTES", 10)
    with pytest.raises(SourceError, match="larger than the limit"):
        pull(table(JOB))


@given(st.sampled_from(list(JOB)[2:]), st.text("0123456789:-T|,=[]+ gpu", max_size=24))
def test_any_cell_gives_a_job_or_a_rejection(name, cell):
    [outcome] = read_table(table(JOB | {name: cell}).splitlines(), "jobs.txt").jobs
    assert outcome.line == 2


@pytest.fixture
def sacct(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(script):
        (tmp_path / "sacct").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "sacct").chmod(0o755)

    return install


def test_sacct_is_asked_in_short_spans_from_the_newest(sacct, tmp_path):
    sacct(f'echo "$TZ $*" >> {tmp_path}/asked; printf {json.dumps(table(JOB))}')
    [job] = slurm.pull(Query("sacct:north", day("2025-03-01T12:00"), day("2025-03-03")))
    assert job.rows == [ROW | {"line": None}]
    newer, older = (tmp_path / "asked").read_text().splitlines()
    assert newer.startswith("UTC0 --allusers")
    assert "=2025-03-02T01:00:00 --endtime=2025-03-03T00:00:00 --clusters=north" in newer
    assert "=2025-03-01T12:00:00 --endtime=2025-03-02T01:00:00" in older


def test_failures_of_sacct_have_a_cause(sacct):
    with pytest.raises(SourceError, match="not on the PATH"):
        list(slurm.pull(Query("sacct")))
    with pytest.raises(SourceError, match="name sacct"):
        slurm.pull(Query("sacct:--help"))
    sacct("echo 'sacct: error: Connection refused' >&2; exit 1")
    with pytest.raises(SourceError, match=r"^sacct failed: Connection refused$"):
        list(slurm.pull(Query("sacct")))
    sacct("exec /bin/sleep 5")
    with pytest.raises(SourceTimeoutError):
        list(slurm.pull(Query("sacct", timeout_s=0.1)))


def test_a_dump_of_nothing_but_steps_says_so(pull):
    (remarks,) = pull(table(JOB | {"JobID": "124.0", "JobIDRaw": "124.0"}))
    assert [(one.line, "41.0" in one.reason) for one in remarks.rejections] == [(2, True)]
