"""Given a last publication and a draft, expect this verdict."""

import itertools
import shutil

import pandas as pd
import pytest

from tests.homes import empty_home
from tests.modelled import Derived
from tests.rounds import small_round
from trainrank.errors import GateError
from trainrank.schemas.columns import to_arrow
from trainrank.schemas.expectations.gate import judge, refuse_if_failed
from trainrank.warehouse.audits import audit_draft
from trainrank.warehouse.export import write_arrow
from trainrank.warehouse.publications import Publication
from trainrank.warehouse.store import scratch_store


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("gate")
    small_round(scratch / "source")
    with pytest.MonkeyPatch.context() as patch, scratch_store() as store:
        build = Derived(empty_home(scratch, patch), store).whole()
        folder = tmp_path_factory.mktemp("good")
        frames = {name: build.frame(name) for name in build.schemas}
    estimates = frames["regression_coefficients"].assign(ci_low=0.1, estimate=0.2, ci_high=0.3)
    frames["regression_coefficients"] = estimates
    for name, schema in build.schemas.items():
        write_arrow(folder, schema, [to_arrow(schema, frames[name])])
    return folder, build.schemas, frames


@pytest.fixture
def audit(good, tmp_path):
    """Each argument maps tables to new values of their columns."""
    numbers, (unchanged, schemas, frames) = itertools.count(), good

    def written(changes):
        folder = shutil.copytree(unchanged, tmp_path / f"publication-{next(numbers)}")
        for name, columns in changes.items():
            rows = to_arrow(schemas[name], frames[name].assign(**columns))
            write_arrow(folder, schemas[name], [rows])
        return Publication(folder)

    return lambda draft, previous=None: audit_draft(written(draft), written(previous or {}))


def not_passed(audited, *, accept=False):
    checks = judge(audited.tables, accept_changes=accept)
    return {check["name"]: check["outcome"] for check in checks if check["outcome"] != "passed"}


def count(results):
    return {"rounds": {"result_count": results}}


@pytest.mark.parametrize(
    ("before", "now", "passes"),
    [
        (200, 300, True),
        (200, 180, True),
        (200, 179, False),
        (6, 4, True),
        (6, 3, False),
        (4, 2, False),
    ],
)
def test_a_round_may_lose_a_few_results(audit, before, now, passes):
    assert not_passed(audit(count(now), count(before))) == (
        {} if passes else {"rounds_keep_their_results": "failed"}
    )


@pytest.mark.parametrize(
    ("draft", "name", "when_accepting"),
    [
        ({"results": {"samples_per_second": None}}, "key_columns_stay_known", "accepted"),
        ({"results": {"accelerator_count": 10**7}}, "accelerator_counts_are_plausible", "accepted"),
        ({"results": {"energy_kj": 1.0}}, "power_is_plausible", "accepted"),
        ({"results": {"division": "ajar"}}, "divisions_are_recognised", "accepted"),
        (
            {"results": {"minutes": 1e-4}, "ranked_configurations": {"minutes": 1e-4}},
            "minutes_are_plausible",
            "accepted",
        ),
        ({"ranked_configurations": {"result_id": "stranger"}}, "ranked_rows_are_results", "broken"),
        (
            {"regression_coefficients": {"ci_low": 0.25}},
            "intervals_start_below_their_estimates",
            "broken",
        ),
        (
            {"regression_coefficients": {"ci_high": 0.15}},
            "intervals_end_above_their_estimates",
            "broken",
        ),
    ],
)
def test_each_expectation_can_fail(audit, draft, name, when_accepting):
    audited = audit(draft)
    with pytest.raises(GateError, match=name):
        refuse_if_failed(judge(audited.tables, accept_changes=False))
    assert not_passed(audited, accept=True) == {name: when_accepting}


def test_an_inhouse_file_may_lose_no_run_unaccounted(audit):
    before = {"file": ["inbox/a"], "entry": "a", "format": "CSV", "is_in_inbox": False}
    audited = audit({}, {"inhouse_files": before | {"stated_run_count": 1}})
    assert not_passed(audited) == {"inhouse_files_keep_their_runs": "failed"}


def test_what_was_accepted_once_stays_accepted(audit):
    implausible = {"results": {"energy_kj": 1.0}}
    assert not_passed(audit(implausible, implausible)) == {}


def test_an_error_inside_an_expectation_is_no_pass(audit):
    audited = audit({})
    audited.tables["coverage"] = pd.DataFrame({"subject": ["x"], "misspelt": [1]})
    assert not_passed(audited, accept=True) == {"key_columns_stay_known": "broken"}
