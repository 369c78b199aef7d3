"""From runs with a planted law, through the SQL, to curves."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from tests.inhouse import write
from tests.rounds import Round
from trainrank.models.scaling.curves import fit_law
from trainrank.models.scaling.model import SCALING


@pytest.fixture
def scaled(home, tables):
    def fit(header, rows):
        lines = (f"w,T4,{','.join(map(str, row))}\n" for row in rows)
        write(home.inbox / "r.csv", f"model,gpu,{header}\n{''.join(lines)}")
        fitted = SCALING.run(tables()["scaling_points"], knee_efficiency=0.7)
        return fitted["scaling_curves"], fitted["scaling_summaries"]

    return fit


def test_a_planted_knee_and_law_are_recovered(scaled):
    # Efficiency is 1001 / (1000 + n), which passes 70% at 430.
    random = np.random.default_rng(0)
    counts = [1, 2, 4, 8, 16, 64, 128, 256, 512, 1024, 2048, 4096]
    runs = [(n, (1000 / n + 1) * random.lognormal(0, 0.02)) for n in counts for _ in range(3)]
    curves, summaries = scaled("gpus,minutes", runs)
    (summary,) = summaries.to_dict("records")
    assert (summary["knee_after"], summary["knee_before"]) == (256, 512)
    assert [summary[f"{n}_minutes"] for n in ("parallel", "serial")] == pytest.approx(
        [1000, 1], rel=0.05
    )
    (gap,) = curves[~curves.is_measured].to_dict("records")
    assert gap["fitted_minutes_low"] < 1000 / 32 + 1 < gap["fitted_minutes_high"]


def test_the_fit_matches_scipys_general_one():
    counts, minutes = np.array([4.0, 8, 16, 64, 512]), np.array([26.5, 13.5, 7.8, 2.7, 0.7])
    theirs, _ = curve_fit(
        lambda n, a, b, c: a / n + b / n**0.5 + c, counts, minutes, sigma=minutes, bounds=(0, 1e4)
    )
    assert fit_law(counts, minutes) == pytest.approx(theirs, abs=1e-3)


def test_the_loss_is_split_and_the_step_past_one_node_is_shown(scaled):
    # On 16, each is a fifth slower, and the run needs half as many samples again.
    runs = [(4, 1, 120, 50, "yes"), (8, 1, 60, 100, "yes"), (16, 2, 60 * 1.5 / 1.6, 160, "yes")]
    curves, summaries = scaled("gpus,nodes,minutes,samples/s,to_target", runs)
    last = curves.iloc[-1]
    assert [last.throughput_loss, last.convergence_loss] == pytest.approx([1.25, 1.5])
    step = summaries.loc[0, ["one_node_accelerators", "next_nodes", "node_step_efficiency"]]
    assert step.tolist() == pytest.approx([8, 2, 1 / 1.875])


def test_newer_software_does_not_pass_for_scaling(scaled, source):
    Round(source, "5.0").add("small", 100)
    Round(source, "5.1").add("large", 25, number_of_nodes="2")
    curves, summaries = scaled("gpus,minutes,cuda", [(1, 100, "11.8"), (2, 25, "12.8")])
    assert list(summaries.reason) == ["measured at one scale only"] * 4
    assert (curves.speedup == 1).all()


def test_two_scales_give_a_knee_but_no_fit_and_a_dip_is_no_knee(scaled):
    two = scaled("gpus,minutes", [(1, 10), (2, 10)])[1].iloc[0]
    assert (two.knee_after, two.knee_before, two.reason) == (1, 2, "a fitted curve needs 3 scales")
    _, dip = scaled("gpus,minutes", [(1, 16), (2, 16), (4, 4)])
    assert (dip.knee_after[0], dip.knee_before.count()) == (4, 0)
