"""The age of a forecast's evidence, forecasts for later rounds, and times that were measured."""

from datetime import UTC, datetime, timedelta

import pytest

import trainrank
from tests.commands import answer, details_of, screen_of, text_of
from tests.inhouse import write
from tests.publications import shared_publication
from tests.rounds import Round, small_round
from trainrank.errors import UserError

BENCHMARK = "llama31_405b"
H100, H200 = "H100-SXM5-80GB", "H200-SXM5-141GB"
NOW = datetime.now(UTC)


def days_ago(days):
    return NOW - timedelta(days=days)


def fill(home, source):
    """An H100 gains 20%, 10% and 5% as it ages. The H200 came once, in the round before last."""
    rounds = {"4.1": (950, 1), "5.0": (770, 1.2), "5.1": (590, 1.32), "6.0": (410, 1.386)}
    for name, (days, speed) in rounds.items():
        made, start_ms = Round(source, name), int(days_ago(days).timestamp() * 1000)
        for nodes in (2, 4, 8):
            minutes = 800 / nodes**0.9 / speed
            made.add(
                f"h{nodes}", minutes, start_ms=start_ms + 9 * nodes, number_of_nodes=str(nodes)
            )
        if name == "5.1":
            chip = {"accelerator_model_name": H200, "accelerator_memory_capacity": "141 GB"}
            made.add("new", 250, start_ms=start_ms, number_of_nodes="2", **chip)
    own = f"model,gpu,tokens/s,started_at\nmine,8x{H100},40000,{days_ago(100):%Y-%m-%d}\n"
    write(home.inbox / "runs.csv", own)


@pytest.fixture(scope="module")
def aged(tmp_path_factory):
    with shared_publication(tmp_path_factory.mktemp("aged"), fill) as home:
        yield home


def predicted(workload, accelerators, *options):
    return answer("predict", workload, "--accelerator", accelerators, "--count", 16, *options)


def test_a_forecast_says_how_old_its_evidence_is_and_what_a_round_gains(aged):
    names = ["evidence_round", "evidence_age_rounds", "evidence_age_months"]
    names += ["accelerator_age_rounds", "gain_per_round", "gain_pair_count"]
    chips = f"{H100},{H200},GB300"
    rows = predicted(BENCHMARK, chips)
    assert [[row[name] for name in names] for row in rows] == [
        ["6.0", 0, 13, 3, pytest.approx(0.05, abs=1e-3), 3],
        ["5.1", 1, 19, 1, pytest.approx(0.10, abs=1e-3), 3],
        [None, None, None, None, pytest.approx(0.20, abs=1e-3), 3],
    ]
    assert list(rows[0]).index("evidence_round") == list(rows[0]).index("nearest") + 1
    (own,) = predicted("mine", H100)
    assert [own[name] for name in names[:4]] == [None, None, 3, 3]
    planned = answer("plan", BENCHMARK, "--accelerator", H200)[0]
    assert [planned[name] for name in names] == [rows[1][name] for name in names]
    assert list(planned).index("evidence_round") == list(planned).index("is_smallest") + 1

    command = ["predict", BENCHMARK, "--accelerator", chips, "--count", 16]
    assert "6.0, is 13 months old" in text_of(*command)
    assert "try --rounds-ahead 2" in text_of(*command)
    assert "19 months ago, in round 5.1" in details_of("plan", BENCHMARK, "--accelerator", H200)
    for note in ("3 MLPerf rounds after 6.0", "only up to 2", "No round has a result on GB300"):
        assert note in details_of(*command, "--rounds-ahead", 3)
    for options in ([], ["--rounds-ahead", 10]):
        assert "Minutes (90% range)" in screen_of(*command, *options)


def test_rounds_ahead_compounds_the_gain_and_widens_the_interval(aged):
    chips = f"{H200},GB300"
    now, one, two = (predicted(BENCHMARK, chips, "--rounds-ahead", n) for n in (0, 1, 2))
    assert now == predicted(BENCHMARK, chips)
    data = trainrank.open(aged.root)
    assert two == data.predict(BENCHMARK, accelerator=chips, count=16, rounds_ahead=2).rows
    # The GB300 has no result yet, so the next round is its first and brings no gain.
    for place, speedups in enumerate(([1, 1.1, 1.1 * 1.05], [1, 1, 1.2])):
        rows = now[place], one[place], two[place]
        assert [rows[0]["minutes"] / r["minutes"] for r in rows] == pytest.approx(
            speedups, rel=1e-3
        )
        assert [1 + r["gain_applied"] for r in rows] == pytest.approx(speedups, rel=1e-3)
        widths = [row["minutes_high"] / row["minutes_low"] for row in rows]
        assert widths[0] < widths[1] < widths[2]
    assert [row["basis"] for row in (*now, *one)] == [
        "measured",
        "new_chip",
        "projected",
        "new_chip",
    ]

    (own,), (later,) = (predicted("mine", H100, "--rounds-ahead", n) for n in (0, 10))
    assert later["tokens_per_second"] == pytest.approx(
        own["tokens_per_second"] * 1.05**10, rel=1e-3
    )
    assert later["minutes_high"] >= own["minutes_high"]

    for bad in (-1, 11, 1.5, True, "two", "", "٣", "9" * 5000):
        with pytest.raises(UserError, match="expected a whole number from 0 to 10"):
            data.predict(BENCHMARK, accelerator=H100, count=8, rounds_ahead=bad)


def test_without_successive_rounds_the_gain_is_unknown(source, publish):
    small_round(source)
    publish()
    (row,) = predicted(BENCHMARK, H100)
    assert (row["evidence_round"], row["gain_per_round"], row["gain_pair_count"]) == (
        "5.1",
        None,
        0,
    )
    with pytest.raises(UserError, match="needs the gain per round"):
        predicted(BENCHMARK, H100, "--rounds-ahead", 1)


def test_a_measured_time_stays_within_the_results(source, publish):
    made = Round(source, "5.1")
    # A smooth curve passes below the results on 32, and above the one on 64.
    times = {1: [800], 2: [400], 4: [290, 300, 310], 8: [70], 16: [50]}
    for nodes, results in times.items():
        for minutes in results:
            made.add(f"n{nodes}-{minutes}", minutes, number_of_nodes=str(nodes))
    publish()
    counts = ",".join(str(8 * nodes) for nodes in times)
    rows = answer("predict", BENCHMARK, "--accelerator", H100, "--count", counts)
    assert [row["minutes"] for row in rows] == pytest.approx([800, 400, 290, 70, 50])
    assert all(row["minutes_low"] < row["minutes"] < row["minutes_high"] for row in rows)
    planned = {row["accelerator_count"]: row["minutes"] for row in answer("plan", BENCHMARK)}
    assert planned == {row["accelerator_count"]: row["minutes"] for row in rows}
