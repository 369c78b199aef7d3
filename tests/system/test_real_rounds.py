"""Eleven real rounds: the bundle is what the readers make of them, and its published scores agree
with the official scorer and with a plain second reading.

Needs the archives and reference_scores.csv in ../shared/mlperf, and skips without them.
"""

import csv
import json
import shutil
import subprocess
from statistics import fmean

import pytest

from tests.processes import SHARED, select
from trainrank.rounds import TRAINING, repository_name, suite_of
from trainrank.schemas.columns import to_arrow
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.mlperf.bundle import bundled_rounds
from trainrank.sources.mlperf.discovery import look_for
from trainrank.sources.mlperf.fetch import read_round

DATA = SHARED / "mlperf"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real rounds are not in {DATA}")


@pytest.fixture(scope="module")
def scores(first_run):
    query = "select round, path, minutes, energy_kj from results where is_verified"
    return {row[:2]: row[2:] for row in select(first_run[0], query)}


@pytest.fixture(scope="module")
def refused(first_run):
    query = "select file from quarantine where reason like 'no score%'"
    return {file for (file,) in select(first_run[0], query)}


TRAINING_ROUNDS = [item for item in bundled_rounds() if suite_of(item.name) == TRAINING]


@pytest.fixture(scope="module", params=TRAINING_ROUNDS, ids=lambda item: item.name)
def unpacked(request, first_run, tmp_path_factory):
    """A bundled round and its folder. One at a time, since together they take 3 GB."""
    folder = tmp_path_factory.mktemp("round") / repository_name(request.param.name)
    subprocess.run(["tar", "-xf", DATA / f"{folder.name}.tar.xz", "-C", folder.parent], check=True)
    yield request.param, folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def reference():
    with (DATA / "reference_scores.csv").open() as file:
        return {(row["round"], row["path"]): row for row in csv.DictReader(file)}


def test_the_bundle_is_up_to_date(unpacked):
    """If this fails after a change to a reader, run `make bundle`."""
    item, folder = unpacked
    from_source, from_bundle = (
        read_round(one).validated(ROUND_TABLES)
        for one in (look_for(str(folder.parent), 5, None, item.name), item)
    )
    assert from_source.revision == from_bundle.revision
    assert from_source.rejections == from_bundle.rejections
    for schema in ROUND_TABLES:
        assert to_arrow(schema, from_source.tables[schema.name]) == to_arrow(
            schema, from_bundle.tables[schema.name]
        )


def test_every_result_folder_is_scored_or_in_quarantine(unpacked, scores, refused):
    item, folder = unpacked
    folders = {str(log.parent.relative_to(folder)) for log in folder.rglob("result_*.txt")}
    scored = {path for name, path in scores if name == item.name}
    unscored = {file.partition("/")[2] for file in refused if file.startswith(f"{folder.name}/")}
    assert scored | unscored == folders


def test_scores_match_the_official_scorer(scores, refused, reference):
    assert (len(scores), len(refused), len(scores.keys() - reference.keys()) > 600) == (
        2120,
        4,
        True,
    )
    compared = {key: row for key, row in reference.items() if "compliance" not in row["note"]}
    assert len(compared) == len(reference) - 4
    for key, row in compared.items():
        minutes, energy_kj = scores[key]
        assert minutes == pytest.approx(
            float(row["minutes"]), abs=5e-4 if "rounded" in row["note"] else 1e-5
        ), key
        assert energy_kj == (
            pytest.approx(float(row["energy_kj"]), rel=1e-4) if row["energy_kj"] else None
        ), key


def plain_minutes(log):
    """Line by line, sharing no code with the product."""
    events = {}
    for line in log.read_text(errors="replace").splitlines():
        if "run_st" in line and ":::MLLOG " in line:
            event = json.loads(line.rpartition(":::MLLOG ")[2])
            events.setdefault(event["key"], event)
    if events.get("run_stop", {}).get("metadata", {}).get("status") != "success":
        return float("inf")
    start, stop = (
        e.get("time_ms") or e["time_s"] * 1000 for e in (events["run_start"], events["run_stop"])
    )
    return (stop - start) / 60_000


def test_results_without_a_reference_match_a_plain_reading(unpacked, scores, reference):
    item, root = unpacked
    unchecked = [
        (name, path)
        for name, path in scores
        if name == item.name
        and ((name, path) not in reference or "compliance" in reference[name, path]["note"])
    ]
    for name, path in unchecked:
        folder = root / path
        trim = 4 if folder.name == "unet3d" else 1
        expected = fmean(sorted(map(plain_minutes, folder.glob("result_*.txt")))[trim:-trim])
        if (folder / "scaling.json").exists():
            expected *= json.loads((folder / "scaling.json").read_text())["scaling_factor"]
        assert scores[name, path][0] == pytest.approx(expected, abs=1e-7), path
