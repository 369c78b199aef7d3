"""The gain per round on planted rounds: its estimate, its compounding and its backtest."""

from dataclasses import replace
from itertools import pairwise
from math import exp, log, prod

import numpy as np
import pytest

from tests.unit.models.test_prediction import ROUNDS, planted
from trainrank.models.prediction import backtest, backtest_ahead
from trainrank.models.prediction.gains import Pair, fit_trend
from trainrank.models.prediction.software import Appearance, Gain, SoftwareTrend, rounds_between
from trainrank.rows import grouped

NAMES = [f"{major}.{minor}" for major in range(1, 6) for minor in (0, 1)]
TRUTH = {1: 0.20, 2: 0.10, 3: 0.05, 4: 0.01}


def simulated(seed):
    """Each round brings two accelerators. Its pairs share their luck, as do its accelerators."""
    random, pairs, debuts = np.random.default_rng(seed), [], []
    luck_of_round = random.normal(0, 0.04, len(NAMES))
    for chip in range(2 * len(NAMES)):
        first = chip // 2
        debuts.append(Appearance(f"A{chip}", NAMES[first]))
        for now in range(first + 1, min(first + 6, len(NAMES))):
            shared = log(1 + TRUTH[min(now - first, 4)]) + luck_of_round[now]
            gains = random.normal(shared + random.normal(0, 0.04), 0.08, random.integers(1, 20))
            pairs += [Pair(f"A{chip}", NAMES[now], 1, NAMES[now - 1], exp(g)) for g in gains]
    return pairs, debuts


def test_planted_gains_are_found_and_their_intervals_hold():
    found = [gain for seed in range(150) for gain in fit_trend(*simulated(seed)).gains]
    by_age = grouped(found, lambda row: row.age_rounds)
    assert by_age.keys() == TRUTH.keys()
    for age, rows in by_age.items():
        assert np.mean([row.gain for row in rows]) == pytest.approx(TRUTH[age], abs=0.005)
        assert 0.9 <= np.mean([row.gain_low <= TRUTH[age] <= row.gain_high for row in rows]) < 1


def test_more_pairs_of_the_same_rounds_hardly_narrow_the_interval():
    pairs, debuts = simulated(0)
    once, often = (fit_trend(pairs * times, debuts).gains[0] for times in (1, 50))
    assert (often.pair_count, often.round_count) == (50 * once.pair_count, once.round_count)
    assert often.gain_high - often.gain_low > 0.8 * (once.gain_high - once.gain_low)


def test_one_leap_does_not_set_the_typical_gain():
    pairs = [Pair(f"A{n}", "2.1", 1, "2.0", 3 if n == 0 else 1.05) for n in range(6)]
    (gain,) = fit_trend(pairs, []).gains
    assert gain.gain == pytest.approx(0.05, abs=0.015)
    assert (gain.gain_low, gain.gain_high, gain.accelerator_round_count) == (None, None, 6)


def test_a_pair_that_skips_a_round_is_left_out():
    assert fit_trend([Pair("A", "3.0", 1, "2.0", 2)], [Appearance("A", "2.0")]).gains == []


@pytest.mark.parametrize(
    ("earlier", "later", "rounds"), [("0.7", "1.0", 1), ("5.1", "6.1", 2), ("9.1", "10.0", 1)]
)
def test_rounds_are_counted_from_their_names(earlier, later, rounds):
    assert rounds_between(earlier, later) == rounds


def test_gains_compound_as_the_accelerator_ages():
    gains = [Gain(age, gain, None, None, 0.1, 9, 4, 1) for age, gain in TRUTH.items()]
    seen = [Appearance("young", "5.1"), Appearance("old", "5.1"), Appearance("old", "4.1")]
    trend = SoftwareTrend.of(gains, seen)
    assert [trend.age(name) for name in ("young", "old", "unseen")] == [0, 2, None]
    for name, steps in {
        "young": [1.2, 1.1, 1.05],
        "old": [1.05, 1.01, 1.01],
        "unseen": [1, 1.2, 1.1],
    }.items():
        speedups = [trend.speedup(name, rounds) for rounds in (1, 2, 3)]
        assert [exp(s.mean) for s in speedups] == pytest.approx(
            [prod(steps[:n]) for n in (1, 2, 3)]
        )
        assert 0 < speedups[0].deviation < speedups[1].deviation < speedups[2].deviation


def improving(gain):
    """Rounds in which an accelerator is that much faster each time that it returns."""
    cells = []
    for one in planted(workloads=3):
        age = ROUNDS.index(one.round) - max(int(one.accelerator[1:]) - 2, 0)
        cells.append(replace(one, job_minutes=one.job_minutes / (1 + gain) ** age))
    return cells


def backtested(cells):
    alike = grouped(cells, lambda c: (c.workload, c.accelerator, c.accelerator_count)).values()
    pairs = [
        Pair(new.accelerator, new.round, new.job_minutes, old.round, old.job_minutes)
        for rows in alike
        for old, new in pairwise(rows)
    ]
    results = [one for one in cells if one.round in ROUNDS[-2:]]
    history = backtest.History(cells)
    return list(backtest_ahead.forecasts(history, pairs, backtest.forward(history, cells), results))


def test_the_backtest_shows_a_planted_gain_and_that_applying_it_helps():
    pooled = {
        (row["rounds_ahead"], row["is_gain_applied"]): row
        for row in backtest_ahead.summarise(backtested(improving(0.15)))
        if (row["situation"], row["round"]) == ("seen_chip", None)
    }
    for ahead in (1, 2):
        without, applied = pooled[ahead, False], pooled[ahead, True]
        assert without["median_bias"] == pytest.approx(1.15**ahead - 1, abs=0.05)
        assert abs(applied["median_bias"]) < 0.05
        assert applied["coverage"] >= 0.9 > without["coverage"]
        assert applied["interval_factor"] > without["interval_factor"]


def test_no_later_round_leaks_into_a_forecast_its_gain_or_its_interval():
    cells = improving(0.15)
    changed = [replace(c, job_minutes=9.0) if c.round in ROUNDS[-2:] else c for c in cells]
    honest, tempted = (
        [
            f.estimate
            for f in backtested(rows)
            if rounds_between("4.0", f.result.round) <= f.rounds_ahead
        ]
        for rows in (cells, changed)
    )
    assert honest == tempted != []
