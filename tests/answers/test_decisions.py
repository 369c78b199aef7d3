"""predict and plan on a small publication, in this process."""

import pytest

from tests.commands import answer, ask, details_of, screen_of, text_of
from tests.inhouse import write
from tests.rounds import rounds_with_a_laggard
from trainrank.errors import UserError

BENCHMARK = "llama31_405b"


def test_predict_and_plan(home, source, publish):
    rounds_with_a_laggard(source)
    own = "model,gpu,tokens/s\nmine,8xA100 SXM4 80GB,40000\nmine,16xA100 SXM4 40GB,OOM\n"
    write(home.inbox / "runs.csv", own)
    write(home.root / "prices.csv", "cloud,gpu,gpus,$/h\na,H100,8,24\na,A100 SXM4 40GB,8,8\n")
    publish()

    rows = answer("predict", BENCHMARK, "--accelerator", "h100,B200", "--count", "32,64,1024")
    assert [row["basis"] for row in rows[:4]] == [
        *("measured", "interpolated", "extrapolated", "new_chip")
    ]
    assert all(row["minutes_low"] < row["minutes"] < row["minutes_high"] for row in rows)
    assert rows[0]["minutes"] > rows[1]["minutes"] > rows[4]["minutes"]
    assert (rows[1]["nearest"][0]["accelerator_count"], rows[1]["warning"]) == (32, None)
    assert "more than 128" in rows[2]["warning"]
    (same,) = answer(
        "predict", "mine", "--accelerator", "A100 SXM4 80GB", "--count", 8, "--tokens", "2.4B"
    )
    assert same["minutes"] == pytest.approx(1000, rel=0.01)

    rows = answer("plan", BENCHMARK, "--deadline", "3h", "--power", "50kW")
    assert all(row["minutes_high"] <= 180 and row["power_kw"] <= 50 for row in rows)
    assert [(row["accelerator_count"], row["node_count"], row["fabric"]) for row in rows] == [
        (64, 8, "infiniband")
    ]
    assert rows[0]["cost"] == pytest.approx(8 * 24 * rows[0]["wall_minutes"] / 60)
    assert (rows[0]["scaling"], rows[0]["tier"], rows[0]["is_smallest"]) == (
        "both",
        "cluster",
        True,
    )
    assert {row["accelerator_count"] for row in answer("plan", BENCHMARK)} == {16, 32, 64, 128}
    assert "Closest is 128 × H100" in text_of("plan", BENCHMARK, "--deadline", "1min")

    def least(*options):
        rows = answer("plan", "mine", "--accelerator", "H100,A100 SXM4 40GB", *options)
        chips = sorted({row["accelerator"] for row in rows})
        return [min(r["accelerator_count"] for r in rows if r["accelerator"] == c) for c in chips]

    assert (least(), least("--parameters", "1B"), least("--parameters", "70B")) == (
        *([32, 8], [32, 1], [64, 32]),
    )
    for command, message in {
        "plan mine --deadline 1d": "--tokens",
        "plan mine --samples 5": "Use --tokens",
        "plan mine --tokens 1B --budget 9 --accelerator T4": "needs a price",
        "plan mine --parameters 900T": "No count of",
        "predict mine --accelerator H101 --count 8": "no accelerator",
        "predict mine --accelerator H100 --count 0": "whole number",
    }.items():
        with pytest.raises(UserError, match=message):
            ask(*command.split())
    for command in ("plan mine --parameters 7B", "predict mine --accelerator T4 --count 99999"):
        assert "(90% range: " in screen_of(*command.split())


def test_own_measurements_outrank_the_curve(home, publish):
    cliff = [f"cliff,{n}xH100,,,256,{speed}" for n, speed in ((8, 80e3), (64, 630e3), (128, 300e3))]
    write(
        home.inbox / "r.csv",
        "\n".join(["model,gpu,cloud,precision,batch,tokens/s", "solo,8xH100,,,256,80000", *cliff]),
    )
    publish()
    (row,) = answer("predict", "cliff", "--accelerator", "H100", "--count", 64)
    assert row["tokens_per_second"] == pytest.approx(630e3)
    plan = ["plan", "cliff", "--tokens", "100B", "--accelerator", "H100", "--deadline"]
    for warning in ("is expected to do it in 44.4 hours", "A smooth curve misses"):
        assert warning in details_of(*plan, "45h")
    assert "implies a global batch" in text_of("plan", "solo", *plan[2:], "2d")


def test_a_plan_takes_speed_and_price_from_one_provider(home, publish):
    runs = "job_no,model,gpu,cluster,tokens/s\n" + "".join(
        f"k{speed},w,8xH100,{site},{speed}\n"
        for site, speed in (("slow", 1000), ("slow", 1002), ("fast", 1200), ("fast", 1202))
    )
    write(home.inbox / "runs.csv", runs + "x,w,8xH100,unpriced,900\ny,w,8xH100,unmet,OOM\n")
    prices = "cloud,gpu,gpus,$/h,term\nslow,H100,8,1,spot\nfast,H100,8,5,\nunmet,H100,8,2,\n"
    write(home.root / "prices.csv", prices)
    publish()
    plan = ["plan", "w", "--tokens", 72_000]

    def on_eight(*options):
        (row,) = (row for row in answer(*plan, *options) if row["accelerator_count"] == 8)
        return row["priced_by"], row["timed_at"], round(row["minutes"], 1)

    assert on_eight() == ("slow spot", "slow", 1.2)
    assert on_eight("--provider", "unmet") == ("unmet", None, 1)
    # Where the team never ran, it may be as slow as at the slowest place.
    assert on_eight("--deadline", "66s") == ("fast", "fast", 1)
    assert on_eight("--provider", "fast") == ("fast", "fast", 1)
    for doubt in ("the best of your runs at fast, slow and unpriced", "out of memory at unmet"):
        assert doubt in text_of(*plan, "--provider", "unmet")
    assert "Spot machines can be taken away" in text_of(*plan, "--provider", "slow")
    assert "Check --parameters" in text_of(*plan, "--parameters", "700B")
    with pytest.raises(UserError, match="in USD"):
        ask(*plan, "--budget", "€9")
    ranked = answer("rank", "w", "--by", "cost", "--all")
    assert [(row["system"], row["priced_by"]) for row in ranked] == [
        ("slow", "slow spot"),
        ("unpriced", "unmet"),
        ("fast", "fast"),
    ]
    assert "Some ran elsewhere" in text_of("rank", "w", "--by", "cost", "--all")
