"""Small files are validated together, and each must still give what it gives alone."""

from dataclasses import replace
from itertools import chain
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import awkward_files
from tests.inhouse import collect_env, wandb_folder, write
from trainrank.parsing.entry import Entry
from trainrank.parsing.folder import READER_FAULT
from trainrank.parsing.options import parse_options
from trainrank.sources.runs import batching, pending_runs
from trainrank.sources.runs.entry_reader import StartedEntry, finish_in_batches, read_entry

SETS = [[], [], [], ["accelerator_count=0"], ["workload=w", "decimal=,"], ["dates=dmy"]]


def together(entries, options=None):
    started = map(StartedEntry, entries, options or [None] * len(entries))
    return list(chain.from_iterable(finish_in_batches(started)))


def comparable(contents):
    """All of it, with the names, order and types of the runs' columns."""
    return replace(contents, runs=[(runs.schema, runs.to_pylist()) for runs in contents.runs])


@pytest.fixture(scope="module")
def frames():
    """Counts the frames that are validated."""
    with patch.object(pending_runs, "screen", wraps=pending_runs.screen) as screen:
        yield screen


@pytest.mark.slow
@settings(max_examples=10)
@given(
    st.lists(
        st.tuples(awkward_files.files(), st.sampled_from(SETS), st.sampled_from([0, 0, 0, 1])),
        min_size=7,
        max_size=7,
    )
)
def test_together_equals_one_by_one(tmp_path_factory, frames, drawn):
    folder = tmp_path_factory.mktemp("files")
    environment = write(folder / "env.txt", collect_env())
    listed = [
        (write(folder / f"{n}{suffix}", text), [environment] * environment_count)
        for n, ((suffix, text), _, environment_count) in enumerate(drawn)
    ]
    options = [parse_options(values, []) for _, values, _ in drawn]
    alone = [read_entry(Entry(*one), own) for one, own in zip(listed, options, strict=True)]
    frames.reset_mock()
    joined = together([Entry(*one) for one in listed], options)
    assert list(map(comparable, joined)) == list(map(comparable, alone))
    # One for those with the environment and one for the rest, so nothing fell back to one by one.
    assert frames.call_count <= 2
    assert READER_FAULT not in str([contents.rejections for contents in joined])


# A file that is in doubt, one whose values would settle that, and what the first says alone.
DOUBTS = [
    ("minutes\n1,234", "minutes\n2,5", "say which is the decimal mark"),
    ("minutes;date\n5;01/02/2025", "minutes;date\n5;13/02/2025", "to say which is the day"),
    ("time\n2.5", "time\n2 h\n3 h", '"time" has no unit'),
    ("minutes;mfu\n5;0.4", "minutes;mfu\n5;45\n6;50", "'mfu': 0.4,"),
    ("minutes;loss\n5;nan", "minutes;loss;epochs\n5;nan;1\n6;1;nan", "counts as diverged"),
    ("minutes;epochs\n;1", "minutes;epochs\n5;1", "a measure of speed is missing: add"),
    ("minutes;gbs\n5;0", "minutes;epochs\n5;-0.5", "batch_size is 0;"),
    ("minutes;gbs;epochs\n5;0;0", "minutes;epochs;gbs\n5;0;0", "unknown. epochs is 0.0;"),
    ("minutes;note\n5;/scratch/ann/x", "minutes;user\n5;ann", "/scratch/ann/x"),
]


def table(text):
    header, *rows = text.split("\n")
    return f"model;gpu;{header}\n" + "".join(f"w;1xT4;{row}\n" for row in rows)


@pytest.mark.parametrize("in_one_folder", [False, True])
def test_no_file_settles_the_doubt_of_another(tmp_path, in_one_folder):
    paths = [
        write(tmp_path / f"jobs/{number}{name}.csv", table(text))
        for number, (doubtful, telling, _) in enumerate(DOUBTS)
        for name, text in (("a", telling), ("b", doubtful))
    ]
    read = together([Entry(path) for path in ([tmp_path / "jobs"] if in_one_folder else paths)])
    runs = [run for contents in read for own in contents.runs for run in own.to_pylist()]
    found = [*map(str, runs), *(str(one) for contents in read for one in contents.rejections)]
    for number, (_, _, expected) in enumerate(DOUBTS):
        assert expected in " ".join(text for text in found if f"{number}b.csv" in text)


def test_a_fault_of_the_reader_costs_only_its_file(tmp_path):
    paths = [write(tmp_path / f"{n}.csv", table(f"minutes\n{n}")) for n in (1, 13, 2)]
    complete = pending_runs.complete

    def superstitious(rows, environments):
        assert 13 not in set(rows.minutes)
        return complete(rows, environments)

    with patch.object(pending_runs, "complete", superstitious):
        read = together([*map(Entry, paths), Entry(wandb_folder(tmp_path / "run"))])
    assert [contents.run_count for contents in read] == [1, 0, 1, 1]
    assert [len(contents.rejections) for contents in read] == [0, 1, 0, 0]
    assert READER_FAULT in read[1].rejections[0].reason


def test_a_folder_of_more_than_a_batch_reads_the_same(tmp_path, frames, monkeypatch):
    for number in range(5):
        write(tmp_path / f"jobs/{number}.csv", table(f"minutes\n{number}\n7"))
    whole = read_entry(Entry(tmp_path / "jobs"))
    monkeypatch.setattr(batching, "MOST_ITEMS", 2)
    frames.reset_mock()
    assert comparable(read_entry(Entry(tmp_path / "jobs"))) == comparable(whole)
    assert (whole.run_count, frames.call_count) == (9, 3)


@given(st.lists(st.sampled_from([0, 1, 9_000, 20_000, 50_000])))
def test_batches_keep_the_order_and_stay_small(sizes):
    batches = list(batching.in_batches(sizes, lambda size: size))
    assert list(chain.from_iterable(batches)) == sizes
    assert all(len(batch) == 1 or 0 <= sum(batch) <= batching.MOST_ROWS for batch in batches)
    assert all(batches)
