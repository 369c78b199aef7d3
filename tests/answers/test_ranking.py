"""rank, clusters and scaling on a small publication, in this process."""

import shlex

import pytest

from tests.commands import answer, ask, details_of, screen_of, table_of
from tests.inhouse import write
from tests.rounds import Round, small_round
from trainrank.errors import UserError

BENCHMARK = "llama31_405b"


@pytest.fixture
def rounds(source):
    old, new = Round(source, "5.0"), Round(source, "5.1")
    old.add("h8", 100)
    old.add("h16", 52, number_of_nodes="2")
    old.add("h64", 25, number_of_nodes="8")
    old.add("b8", 40, accelerator_model_name="B200", status="preview", start_ms=10**12)
    new.add("b8-again", 40, accelerator_model_name="B200", status="cloud", start_ms=10**12)
    new.add("h8-tuned", 98)
    new.add("mi8", 70, accelerator_model_name="MI300X")
    new.add("trick", 5, division="open")


def systems(*options):
    return [row["system"] for row in answer("rank", BENCHMARK, "--by", "time", *options)]


def test_filters(home, rounds, publish):
    write(home.inbox / "r.csv", f"model,gpu,minutes,is_benchmark\n{BENCHMARK},8xA100,300,yes\n")
    publish()
    assert systems() == ["h64", "b8", "h16", "mi8", "h8-tuned", None]
    for options, expected in {
        "--accelerator h100-sxm --count 8 --all": ["h8-tuned", "h8"],
        "--accelerator b200,mi300x": ["b8", "mi8"],
        "--vendor amd": ["mi8"],
        "--count 16-": ["h64", "h16"],
        "--round 5.1-": ["b8-again", "mi8", "h8-tuned"],
        "--round v5.1-v6.0": ["b8-again", "mi8", "h8-tuned"],
        "--availability cloud": ["b8-again"],
        "--division open": ["trick"],
        "--division all --top 2": ["trick", "h64"],
        "--source in-house": [None],
    }.items():
        assert systems(*options.split()) == expected
    for options, message in {
        "--accelerator a10": "Did you mean A100",
        "--count many": "like 8",
        "--vendor nvidai": "Did you mean nvidia",
        "--count 3": "no closed-division result with --count 3",
        "--by energy": "measured energy",
        "--by cost": "trainrank add prices.csv",
    }.items():
        with pytest.raises(UserError, match=message):
            systems(*options.split())

    every = answer("rank", BENCHMARK, "--all")
    published = answer("query", "from ranked_configurations where objective = 'balanced'")
    assert [{name: row[name] for name in published[0]} for row in every] == published
    assert {
        row["system"]: row["is_pareto"] for row in answer("rank", BENCHMARK, "--vendor", "amd")
    } == {"mi8": True}


def test_cost_takes_whole_instances_and_the_most_exact_price(home, rounds, publish, tmp_path):
    prices = "cloud,gpu,gpus,$/h\na,H100,8,8\na,H100 SXM5 80GB,8,24\nb,H100,16,32\nb,Acme Z,1,1\n"
    added = ask("add", write(tmp_path / "offers.csv", prices))
    assert (added.exit_code, '"Acme Z" is not in the catalog' in added.stdout) == (0, True)
    with pytest.raises(UserError, match="convert it"):
        ask("add", write(tmp_path / "a.csv", "gpu,price\nT4,1 €\n"))
    publish()
    costs = {
        r["system"]: (r["priced_by"], r["score"]) for r in answer("rank", BENCHMARK, "--by", "cost")
    }
    assert costs == {
        "h16": ("b", pytest.approx(32 * 52 / 60)),
        "h8-tuned": ("a", pytest.approx(8 * 3 * 98 / 60)),
        "h64": ("b", pytest.approx(4 * 32 * 25 / 60)),
    }
    at_a = ("rank", BENCHMARK, "--by", "cost", "--provider", "a")
    assert "is the cheapest, tied with 1 other: 39.2 USD to train at a" in screen_of(*at_a)
    assert "41.6" in screen_of(*at_a)
    assert "no price: B200-SXM-180GB and MI300X" in ask(*at_a, "--format", "csv").stderr
    # B200 beats the two smaller ones, but is not on offer at b.
    for options, unbeaten in (([], {"h64"}), (["--provider", "b"], {"h64", "h16", "h8-tuned"})):
        rows = answer("rank", BENCHMARK, "--by", "cost", *options)
        assert {row["system"] for row in rows if row["is_pareto"]} == unbeaten


def test_energy_is_for_equal_work_and_of_one_scope(home, publish):
    table = (
        "power_cap,tokens/s,average_power,energy_kj,minutes\n70,100,60,,\n50,90,45,,\n30,50,,1,1\n"
    )
    write(home.inbox / "r.csv", table)
    write(home.inbox / "r.csv.options.toml", "[set]\nworkload = 'w'\naccelerator = '1xT4'")
    publish()
    rows = answer("rank", "w", "--by", "energy", "--all")
    assert [row["score"] for row in rows] == pytest.approx([45 / 90 * 1e6, 60 / 100 * 1e6])
    assert "50 W" in table_of("rank", "w", "--by", "energy", "--all")[0]
    shown = screen_of("rank", "w", "--by", "energy")
    assert "1 × T4 with power cap 50 W uses the least energy: 139 kWh per billion tokens" in shown
    assert "trainrank rank w --by energy --all" in shown
    assert [row["tokens_per_second"] for row in answer("scaling", "w", "--setup", "50 w")] == [90]


def test_every_answer_fits_a_screen_and_keeps_text_as_text(home, rounds, publish):
    runs = (f"solo,{'長' * 40}\x1b[31m,{n},{1e7 * n**0.7},{'[red]' * 20}\n" for n in (1, 2, 65536))
    write(home.inbox / "r.csv", "model,gpu,gpus,tokens/s,cloud\none,T4,1,5,\n" + "".join(runs))
    publish(whole=True)
    for command in ("rank", "clusters", "scaling"):
        for workload in ([], [BENCHMARK], ["solo"], ["one"]):
            screen_of(command, *workload)
            shown = ask(command, *workload).stdout
            assert "\x1b" not in shown + details_of(command, *workload)
            for line in shown.splitlines():
                if line.startswith("To ") and "trainrank" in line:
                    assert ask(*shlex.split(line.partition(": trainrank")[2])).exit_code == 0

    ranking = screen_of("rank", BENCHMARK)
    assert "8 × B200-SXM-180GB has the best balance of speed and size: 40.0 minutes" in ranking
    assert "only if they are over 1.8× as fast" in ranking
    assert "Count Minutes to train GPU-minutes Submitter Round" in ranking
    assert "Results on" in details_of("rank", BENCHMARK)
    assert "is the only result to rank: 5.00 tokens/s." in screen_of("rank", "one")
    assert "1 MLPerf benchmark and 2 workloads of your own" in screen_of("rank")

    curve = screen_of("scaling", BENCHMARK)
    assert "scales well up to 16 accelerators: 1.92× as fast as 8, which is 96% of" in curve
    assert "At 64 that falls to 50%, under the 70%" in curve
    assert "scales poorly from the first step" in screen_of("scaling", BENCHMARK, "--from", 16)
    assert "measured only on 1 accelerator" in screen_of("scaling", "one")
    assert "needs 10 distinct" in screen_of("clusters", "one")
    assert "3,333,333 minutes per billion tokens" in screen_of("clusters", "one")
    rebased = answer("scaling", BENCHMARK, "--from", 16)
    assert [row["speedup"] for row in rebased] == pytest.approx([1, None, 52 / 25])


def test_clusters_name_the_variables_that_matter(source, publish):
    small_round(source, results=12)
    publish()
    assert "most associated with accelerator count and node count (" in screen_of(
        "clusters", BENCHMARK
    )
    assert "permutation importance, from 12 results" in details_of("clusters", BENCHMARK)
