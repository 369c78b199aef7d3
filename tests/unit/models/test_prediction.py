from dataclasses import replace

import numpy as np
import pytest

from trainrank.models.planning.memory import MemoryPlan, memory_plan
from trainrank.models.prediction import backtest
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.forecast import Forecaster
from trainrank.models.prediction.prior import as_points, covariance
from trainrank.models.prediction.process import TUNED, Block, Effects, fit, posterior, updated

ROUNDS = ["3.0", "3.1", "4.0", "4.1", "5.0"]


def cell(workload, kind, count, minutes=1.0, age=0):
    unknown = ["fp8_tflops", "fp4_tflops", "link_domain", "tdp_w", "memory_gb", "architecture"]
    return Cell(
        **dict.fromkeys([*unknown, "run_spread", "global_batch_size"]),
        **dict.fromkeys(["accelerator", "measured_as"], f"A{kind}"),
        **{"workload": workload, "from_source": "mlperf", "accelerator_count": count},
        **{"peak_tflops": 100 * 1.5**kind, "memory_bandwidth_gb_s": 900 * 1.3**kind},
        **{"vendor": "Acme", "link_gb_s": 600, "link_is_bridge": False, "lowest_precision": "fp16"},
        **{"round": ROUNDS[age], "years": 3 + age / 2, "workload_years": age / 2},
        **{"job_minutes": minutes, "result_id": f"{workload}{kind}-{count}-{age}"},
    )


def points_of(*cells):
    return as_points([one.configuration for one in cells])


def truth(workload, kind, count):
    return 1000 * (1 + workload) / 1.45**kind / count ** (0.9 - 0.02 * workload)


def planted(seed=0, workloads=6):
    """Each round brings a new accelerator."""
    random = np.random.default_rng(seed)
    return [
        cell(str(w), kind, n, truth(w, kind, n) * np.exp(random.normal(0, 0.04)), age)
        for w in range(workloads)
        for age in range(len(ROUNDS))
        for kind in range(age, age + 3)
        for n in (4, 8, 32, 128)
    ]


def fitted(cells):
    return fit(backtest.blocks_of(cells))


def test_solving_by_workload_equals_one_dense_process():
    cells, query = planted(workloads=2), cell("0", 9, 64, age=4)
    blocks = backtest.blocks_of(cells)
    mean, deviation = blocks["0"].predict(
        posterior(Effects(), [*blocks.values()]), points_of(query)
    )

    points = points_of(*cells, query)
    prior = Effects().including(points.features, TUNED)
    matrix = prior.matrix(points)
    names = np.array([c.workload for c in cells] + ["0"])
    joint = matrix @ prior.covariance @ matrix.T
    joint += covariance(points, points, TUNED) * (names[:, None] == names)
    joint += np.eye(len(names)) * (TUNED.round_noise**2 + TUNED.result_noise**2)
    expected = matrix @ prior.mean + [blocks[name].level for name in names]
    weights = np.linalg.solve(joint[:-1, :-1], joint[:-1, -1])
    surprises = np.log([c.job_minutes for c in cells]) - expected[:-1]
    assert mean[0] == pytest.approx(expected[-1] + weights @ surprises)
    assert deviation[0] ** 2 == pytest.approx(joint[-1, -1] - weights @ joint[:-1, -1])


def test_forgetting_a_workload_equals_never_having_seen_it():
    effects, blocks = fitted(planted(workloads=3))
    unseen = posterior(Effects(), [blocks["1"], blocks["2"]])
    assert updated(effects, blocks["0"], forget=True).mean == pytest.approx(unseen.mean, abs=1e-6)


def test_the_backtest_finds_a_planted_law_and_its_intervals_hold():
    cells = planted()
    rows = backtest.summarise(backtest.forward(backtest.History(cells), cells))
    pooled = {r["situation"]: r for r in rows if r["workload"] == "pooled" and not r["round"]}
    assert {name: row["predictions"] for name, row in pooled.items()} == {
        "seen_chip": 144,
        "new_chip": 72,
    }
    for row in pooled.values():
        assert row["median_error"] < 0.05
        assert 0.8 < row["coverage"] <= 1
        assert row["interval_factor"] < 1.25


def test_no_round_leaks_into_its_own_prediction_or_interval():
    cells = planted(workloads=2)
    changed = [replace(c, job_minutes=9.0) if c.round == "5.0" else c for c in cells]
    honest, tempted = (
        [(t.minutes["predicted_minutes"], t.minutes["minutes_high"]) for t in trials]
        for trials in (backtest.forward(backtest.History(rows), rows) for rows in (cells, changed))
    )
    assert honest == tempted


def test_one_badly_tuned_result_does_not_bend_its_curve():
    cells = [*planted(), cell("0", 5, 64, 4 * truth(0, 5, 64), age=4)]
    effects, blocks = fitted(cells)
    mean, _ = blocks["0"].predict(effects, points_of(cell("0", 5, 48, age=4)))
    assert np.exp(mean[0]) == pytest.approx(truth(0, 5, 48), rel=0.1)
    assert blocks["0"].weights[-1] < 0.05


def test_an_own_model_carries_over_from_one_run_and_narrows_with_more():
    effects, query, deviations = fitted(planted())[0], cell("own", 5, 64), []
    runs = [
        cell("own", kind, n, truth(2, kind, n)) for kind, n in [(1, 8), (1, 32), (5, 8), (5, 128)]
    ]
    for known in (runs[:size] for size in range(1, 5)):
        block = Block.of(known)
        forecaster = Forecaster(posterior(effects, [block]), block, known)
        (mean,), (deviation,) = forecaster.forecast([query.configuration])
        assert np.exp(mean) == pytest.approx(truth(2, 5, 64), rel=0.15)
        deviations.append(deviation)
    assert deviations == sorted(deviations, reverse=True)
    assert deviations[0] > 3 * deviations[-1]
    others = [cell("own", *at) for at in [(5, 8), (5, 64), (5, 4), (2, 8)]]
    bases = [forecaster.basis(other.configuration) for other in others]
    assert bases == ["measured", "interpolated", "extrapolated", "new_chip"]


@pytest.mark.parametrize(
    ("billions", "count", "sharding", "state_gb"),
    [
        (1, 8, "none", 16),
        (7, 8, "ZeRO-1", 38.5),
        (20, 16, "ZeRO-2", 57.5),
        (70, 32, "ZeRO-3/FSDP", 35),
        (70, 16, None, 70),
    ],
)
def test_the_least_sharding_that_fits_80_gb(billions, count, sharding, state_gb):
    found = memory_plan(billions * 1e9, 80, count)
    assert found == MemoryPlan(fits_memory=bool(sharding), sharding=sharding, state_gb=state_gb)
