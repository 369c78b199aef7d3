"""An entry whose large files were gone through elsewhere reads as it does in one process."""

import pickle

import pytest

from tests.fleet import telemetry, write_fleet
from tests.inhouse import write
from trainrank.errors import SourceError
from trainrank.parsing.entry import Entry
from trainrank.sources.logs import console
from trainrank.sources.runs.entry_reader import finish_in_batches, read_entry
from trainrank.sources.runs.parts import parts_of, start_entry
from trainrank.sources.telemetry import summary


@pytest.fixture
def inbox(tmp_path):
    write_fleet(tmp_path)
    return tmp_path


def sent(value):
    return pickle.loads(pickle.dumps(value))


def read_elsewhere(entry):
    return {part.name: sent(sent(part).read()) for part in parts_of(entry)}


def finished(entry, parts):
    [[contents]] = finish_in_batches([start_entry(entry, parts)])
    return contents


def comparable(contents):
    gpus = {path: log.gpus.to_csv() for path, log in contents.logs.items()}
    return vars(contents) | {"logs": gpus}


@pytest.mark.parametrize("name", ["fleet", "recorded", "bad-line.csv", "unnamed.log"])
def test_what_the_workers_read_is_not_read_again(inbox, name, monkeypatch):
    alone, entry = read_entry(Entry(inbox / name)), Entry(inbox / name)
    parts = read_elsewhere(entry)
    monkeypatch.delattr(summary, "_gather")
    monkeypatch.delattr(console, "whole_lines")
    assert comparable(finished(entry, parts)) == comparable(alone)
    assert not entry.scans


def test_a_file_that_a_worker_fails_on_is_judged_by_the_entrys_reader(inbox, monkeypatch):
    alone, entry = read_entry(Entry(inbox / "fleet")), Entry(inbox / "fleet")
    with monkeypatch.context() as worker:
        worker.delattr(summary, "_gather")
        parts = read_elsewhere(entry)
    assert comparable(finished(entry, parts)) == comparable(alone)


def test_a_file_that_killed_the_workers_is_named_and_the_rest_is_read(inbox):
    entry, lost = Entry(inbox / "fleet"), "fleet/node1/gpus.csv"
    contents = finished(entry, read_elsewhere(entry) | {lost: SourceError("they died")})
    assert (contents.run_count, len(contents.logs)) == (3, 2)
    assert [(one.path, one.reason[:19]) for one in contents.rejections] == [
        (lost, "not read: they died")
    ]


def test_small_files_and_trackers_folders_stay_here(inbox):
    write(inbox / "hf/trainer_state.json", "{}")
    write(inbox / "hf/gpus.csv", telemetry(0))
    assert parts_of(Entry(inbox / "runs-1.csv")) == parts_of(Entry(inbox / "hf")) == []


def test_a_records_telemetry_is_parsed_once(inbox, monkeypatch):
    opened, real = [], summary._open
    monkeypatch.setattr(summary, "_open", lambda path, how: opened.append(path) or real(path, how))
    assert read_entry(Entry(inbox / "recorded")).gpu_count == 4
    assert len(opened) == 2
