"""The search for a gap's cause, against planted truth and a t test."""

from math import log

import numpy as np
import pytest
from scipy import stats

from tests.experiments import investigate
from trainrank.models.diagnosis.suspects import Stratum, Trial, fewest_runs
from trainrank.models.diagnosis.weighing import weigh_suspects


@pytest.mark.parametrize(
    ("count", "runs"), [(1, 1), (2, 2), (3, 2), (4, 3), (7, 3), (8, 4), (30, 5)]
)
def test_each_suspect_is_changed_in_a_set_of_runs_of_its_own(count, runs):
    names = list(map(str, range(count)))
    proposed = fewest_runs(names)
    sets = {tuple(name in run for run in proposed) for name in names}
    assert (len(proposed), len(sets), all(map(any, sets))) == (runs, count, True)


def test_each_of_seven_is_confirmed_if_it_is_the_cause():
    random = np.random.default_rng(0)
    for number in range(7):
        confirmed, runs = investigate(random, {f"s{number}": 1.2}, 0.005, rounds=2)
        # The last is changed in every run, so a repeat must show that the slow run was no fluke.
        assert (list(confirmed), runs) == ([f"s{number}"], 4 if number == 6 else 3)


def test_a_lone_suspect_on_one_machine_is_confirmed_by_a_change_and_a_repeat():
    confirmed, runs = investigate(np.random.default_rng(0), {"s0": 1.5}, 0.01, 1, places=())
    assert (list(confirmed), runs) == (["s0"], 2)


def test_two_causes_are_both_found():
    confirmed, _ = investigate(np.random.default_rng(0), {"s0": 1.1, "s1": 1.2}, 0.002, rounds=3)
    effects = {name: suspect.effect for name, suspect in confirmed.items()}
    assert effects == pytest.approx({"s0": 0.1, "s1": 0.2}, abs=0.01)


def test_a_setting_is_seldom_blamed_for_what_was_not_recorded():
    random = np.random.default_rng(0)
    blamed = [investigate(random, {"provider": 1.2}, 0.03)[0] for _ in range(200)]
    assert sum(map(bool, blamed)) <= 10


def test_the_interval_is_students():
    slow, fast = np.log([120, 123, 118]), np.log([100, 98, 103, 101])
    trials = [
        Trial(Stratum(0), time, frozenset(names))
        for times, names in ((slow, "a"), (fast, ""))
        for time in times
    ]
    effect = weigh_suspects(["a"], trials, log(1.2)).effects["a"]
    reference = np.expm1(stats.ttest_ind(slow, fast).confidence_interval())
    assert [effect.effect_low, effect.effect_high, effect.run_count] == pytest.approx(
        [*reference, 7]
    )


def test_a_pair_of_runs_elsewhere_clears_a_suspect():
    here = [Trial(Stratum(0), t, frozenset(s)) for t, s in ((0.2, "ab"), (0.201, "ab"), (0, ""))]
    elsewhere = [Trial(Stratum(1), 5 + t, frozenset(s)) for t, s in ((0, "a"), (0.002, ""))]
    assert weigh_suspects("ab", here, 0.2).verdicts == {"a": "open", "b": "open"}
    assert weigh_suspects("ab", here + elsewhere, 0.2).verdicts == {
        "a": "cleared",
        "b": "confirmed",
    }
