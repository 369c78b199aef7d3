"""Buying against renting, and what a plan is billed."""

import shutil

import pytest

from tests.commands import answer, ask, screen_of, text_of
from tests.inhouse import FAULTS, write
from tests.rounds import Round, small_round
from trainrank.errors import UserError

BENCHMARK = "llama31_405b"
SERVER = "cost --accelerator H100-SXM --count 8 --purchase 350,400 --years 4"
RUNNING = "--power 10kW --electricity 0.10 --pue 1.2 --colocation 146 --upkeep 5% --resale 20%"
LOAN = "--purchase 100k --years 1 --cost-of-capital 12%"
# Each has the cost per accelerator-hour, and the utilization and month at which buying pays off.
BY_HAND = {
    # 350,400 / (8 × 4 × 8,760) is 1.25, or half the rent. It saves 14,600 a month.
    f"{SERVER} --rental 2.50": (1.25, 0.5, 24),
    # Every hour costs 1.00 of the purchase less resale, 0.25 of colocation and 0.25 of upkeep, and
    # an hour of work 0.15 of electricity: 1.50 / 50% + 0.15, and 1.50 / (3.90 − 0.15). It saves
    # 3.75 × 2,920 − 2,920 = 8,030 a month, which is the purchase after 43.6.
    f"{SERVER} {RUNNING} --utilization 50% --rental 3.90": (3.15, 0.4, 44),
    # A loan of 100,000 for 12 months at 1% a month has payments of 8,884.88, for 2,920 hours.
    # Payments of 14,600, the rent, would end it after 7.13 months.
    f"cost {LOAN} --accelerator L40S --count 4 --rental 5": (3.04277, 0.608553, 8),
}


def test_cost_without_a_price_list(home, source, publish):
    small_round(source)
    publish()
    for command, expected in BY_HAND.items():
        buy, rent = answer(*command.split())
        found = rent["break_even_utilization"], rent["break_even_month"]
        assert (buy["cost_per_accelerator_hour"], *found) == pytest.approx(expected, rel=1e-5)
        assert (buy["option"], buy["break_even_utilization"]) == ("buy", None)

    text = screen_of(*SERVER.split(), "--rental", 2.5, "--utilization", "55%", "--upkeep", 1000)
    assert text.startswith(
        "Buy: owning 8 × H100-SXM5-80GB for 4 years at 55% utilization costs 2.30"
    )
    assert "leaves out --resale, --cost-of-capital, --electricity and --colocation," in text
    assert "would turn if the rent fell to 2.3 (−8" in text
    assert text_of(*SERVER.split(), "--rental", 1).startswith("Rent:")
    nearly = 1.03 * answer(*SERVER.split())[0]["cost_per_accelerator_hour"]
    assert text_of(*SERVER.split(), "--rental", nearly).startswith("Too close to call:")
    assert "No rental has a price" in screen_of(*SERVER.split())
    for typed, reading in {"0.5": "50%", "1": "1%"}.items():
        loan = [*SERVER.split(), "--cost-of-capital", typed]
        assert f"--cost-of-capital {typed} is read as {reading}." in screen_of(*loan)
        assert f"is read as {reading}." in ask(*loan, "--format", "csv").stderr
    assert "--cost-of-capital 8" not in text_of(*SERVER.split(), "--cost-of-capital", 8)
    for options, message in {
        "--utilization 120%": "--utilization",
        "--resale 400k": "--resale",
        "--pue 0.9": "--pue",
        "--term monthly": "--term",
        "--accelerator H101": "no accelerator",
    }.items():
        with pytest.raises(UserError, match=message):
            ask(*SERVER.split(), *options.split())


def test_a_saved_purchase_stands_beside_the_rentals(home, source, publish):
    small_round(source)
    write(home.prices / "acme.csv", "gpu,gpus,$/h,term\nH100,8,24,\nH100,8,16,1 year\n")
    publish()
    command = [*SERVER.split(), *RUNNING.split(), "--utilization", "80%", "--count", 16]
    buy, *rentals = answer(*command, "--save")
    # A reservation is paid for idle hours too.
    assert [(row["option"], row["cost_per_accelerator_hour"]) for row in rentals] == [
        ("acme 1 year", 2.5),
        ("acme", 3),
    ]
    publish()
    hourly = pytest.approx(buy["cost_per_accelerator_hour"])
    assert answer("query", "select cost_per_accelerator_hour as c from purchase_prices") == [
        {"c": hourly}
    ]
    ranked = answer("rank", BENCHMARK, "--by", "cost", "--all")
    assert {row["accelerator_count"] for row in ranked if row["priced_by"] == "owned"} == {8, 16}
    rows = answer("plan", BENCHMARK)
    assert {row["accelerator_count"] for row in rows if row["term"] == "owned"} == {8, 16}
    assert rows[0]["cost"] / rows[0]["accelerator_count"] / rows[0]["wall_minutes"] * 60 == hourly


def test_a_plan_on_mixed_terms_can_run_and_is_billed_what_it_signs(home, source, publish):
    made = Round(source, "5.1")
    for nodes in (1, 16, 64):
        made.add(f"n{nodes}", 400_000 / nodes**0.95, number_of_nodes=str(nodes))
    home.prices.mkdir(exist_ok=True)
    shutil.copy(FAULTS / "pipeline/prices_mixed_terms.csv", home.prices)
    publish()
    plan = ["plan", BENCHMARK, "--deadline", "14d", "--parameters", "405B"]

    rows = answer(*plan)
    assert {row["accelerator"] for row in rows} == {"H100-SXM5-80GB", "B200-SXM-180GB"}
    assert {row["priced_by"].split()[0] for row in rows} == {"cloud-a"}
    assert "at cloud-a spot in east" in text_of(*plan)
    assert "cloud-b spot" not in {r["priced_by"] for r in answer("rank", BENCHMARK, "--by", "cost")}
    with pytest.raises(UserError, match="No price is for machines that can run this job"):
        ask(*plan, "--accelerator", "H100-PCIe")

    def best(term, *options):
        rows = answer(*plan, "--accelerator", "H100-SXM", "--term", term, *options)
        return next(row for row in rows if row["accelerator_count"] == 512)

    reserved, spot, steady = best("reserved"), best("spot"), best("on-demand")
    assert reserved["cost"] == pytest.approx(64 * 24 * 3 * 8760)
    assert "whole commitment of 36 months" in text_of(*plan, "--term", "reserved")
    assert (steady["region"], steady["currency"]) == ("east", "USD")
    assert steady["cost"] == pytest.approx(64 * 52 * steady["wall_minutes"] / 60)
    assert steady["cost_low"] < steady["cost"] < steady["cost_high"]
    assert spot["lost_minutes"] > steady["lost_minutes"] > 0
    assert best("on-demand", "--failure-rate", 0)["lost_minutes"] == 0
    assert best("on-demand", "--region", "south")["cost"] == pytest.approx(steady["cost"] * 88 / 52)
    assert "in EUR" in answer("query", "from quarantine where source = 'prices'")[0]["reason"]

    write(home.settings_file, 'exchange_rates = ["1 EUR = 1.1 USD"]')
    publish()
    paris = best("on-demand")
    assert paris["cost"] == pytest.approx(steady["cost"] * 23 * 1.1 / 52)
    assert "does not name the network at cloud-d" in text_of(*plan, "--provider", "cloud-d")
