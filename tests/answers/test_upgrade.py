"""upgrade, from files of runs, prices and real MLPerf rounds to answers."""

from itertools import product

import numpy as np
import pytest

import trainrank
from tests.commands import answer, ask, details_of, screen_of
from tests.inhouse import write
from tests.processes import PROJECT
from tests.publications import shared_publication
from trainrank.errors import UserError
from trainrank.sources.mlperf import bundle

A100, A100_80, H100, H200 = "A100-SXM4-40GB", "A100-SXM4-80GB", "H100-SXM5-80GB", "H200-SXM5-141GB"
PLANTED_PRICES = {"memory": 4000, "pcie": 500}
# The rounds in which the A100s and the H100s meet.
ROUNDS = ("1.0", "3.0")
RENTS = """provider,gpu,gpus,price per GPU hour,currency,term
dear,A100-SXM4-40GB,8,3.00,USD,on demand
dear,H100-SXM5-80GB,8,9.00,USD,on demand
cheap,A100-SXM4-40GB,8,1.50,USD,on demand
cheap,A100-SXM4-80GB,8,2.50,USD,on demand
cheap,H100,8,2.00,USD,on demand
cheap,H100-SXM5-80GB,8,0.50,USD,spot
cheap,GH200,1,1.00,USD,on demand
"""
PURCHASES = """provider,gpu,count,purchase price,years
shop,A100-SXM4-40GB,8,80000 USD,4
shop,A100-SXM4-80GB,8,120000 USD,4
"""


def planted(header, row, machines):
    """Four runs on each machine, of which memory gains 8% and PCIe 3%."""
    random = np.random.default_rng(1)
    lines = [header]
    for (memory, generation), _ in product(machines, range(4)):
        speed = 1.08 ** (memory == 80) * 1.03 ** (generation == 4) * random.lognormal(0, 0.005)
        lines.append(row.format(gb=memory, gen=generation, rate=2e4 * speed, time=2 / speed))
    return "\n".join(lines)


FILES = {
    "example.csv": (PROJECT / "examples/made_up_upgrades.csv").read_text(),
    "one_at_a_time.csv": planted(
        "model;gpu_name;num_gpus;pcie_link;step time (s);global_batch",
        "one_at_a_time;NVIDIA A100-PCIE-{gb}GB;4;Gen{gen} x16;{time:.4f};256",
        [(40, 3), (80, 3), (40, 4)],
    ),
    "together.csv": planted(
        "model,gpu,gpus,Memory (GB),PCIe version,tokens/s",
        "together,A100-PCIe,4,{gb},{gen}.0,{rate:.0f}",
        [(40, 3), (80, 4)],
    ),
    "unread.csv": planted(
        "model,gpu,gpus,VRAM,PCIe,tokens/s",
        "unread,A100-PCIe,4,{gb},Gen{gen},{rate:.0f}",
        product((40, 80), (3, 4)),
    ),
    "uncatalogued.csv": planted(
        "model,gpu,gpus,memory_gb,pcie_generation,minutes",
        "uncatalogued,Homemade Z9,4,{gb},{gen},{time:.4f}",
        product((40, 80), (3, 4)),
    ),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    def fill(home, _source):
        for name, text in FILES.items():
            write(home.inbox / name, text)
        write(home.prices / "rents.csv", RENTS)
        write(home.prices / "purchases.csv", PURCHASES)

    revisions = {name: bundle.bundle_revisions()[name] for name in ROUNDS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundle, "bundle_revisions", lambda: revisions)
        folder = tmp_path_factory.mktemp("upgrades")
        with shared_publication(folder, fill, bundled="true", offline="true") as home:
            yield trainrank.open(home.root)


def by_name(reply):
    return {row.to_accelerator: row for row in reply.records}


@pytest.mark.parametrize(
    ("workload", "present"),
    [("demo_upgrade", "A100-PCIe"), ("one_at_a_time", "A100"), ("uncatalogued", "homemade z9")],
)
def test_planted_pcie_is_the_better_buy_and_both_truths_are_held(data, workload, present):
    prices = ["--price", "memory=4000", "--price", "pcie=500"]
    rows = answer("upgrade", workload, "--from", present, *prices)
    assert rows == data.upgrade(workload, from_=present, price=PLANTED_PRICES).rows
    pcie, memory = rows[:2]
    assert [(row["step"], row["evidence"]) for row in (pcie, memory)] == [
        ("PCIe 4", "own_runs"),
        ("more memory", "own_runs"),
    ]
    assert 0.01 < pcie["gain_low"] < 0.03 < pcie["gain_high"] < 0.05
    assert 0.06 < memory["gain_low"] < 0.08 < memory["gain_high"] < 0.1
    assert pcie["gain_per_money"] == pytest.approx(pcie["gain"] / 500)
    assert pcie["worth_paying"] is None


def test_a_step_pays_up_to_its_gain_times_the_present_price(data):
    reply = data.upgrade("demo_upgrade", from_="A100", price=PLANTED_PRICES | {"present": "25k"})
    pcie, memory = reply.records[:2]
    assert pcie.worth_paying_low < 750 < pcie.worth_paying_high
    assert (pcie.pays, memory.pays) == ("yes", "no")
    assert "for the money is PCIe 4, which is associated with 3" in reply.summary
    assert reply.summary.endswith("so it pays.")


def test_traits_that_changed_together_are_not_separated(data):
    reply = data.upgrade("together", from_="A100-PCIe", price=PLANTED_PRICES)
    first = reply.records[0]
    assert (first.step, first.step_price) == ("more memory and PCIe 4", 4500)
    assert first.gain_low < 1.08 * 1.03 - 1 < first.gain_high
    assert "they cannot be separated" in reply.doubts[0]
    assert "again with its memory limited to 40 GB" in reply.doubts[0]


def test_the_present_machine_can_be_another_of_the_teams(data):
    reply = data.upgrade("demo_upgrade", from_="A100-PCIe", memory="80GB", pcie_generation="Gen3")
    assert [row.step for row in reply.records if row.evidence == "own_runs"] == ["PCIe 4"]


def test_a_column_of_memory_that_was_not_read_is_named(data):
    hint = 'add unread.csv again with --map "memory_gb=VRAM"'
    assert any(hint in note for note in data.upgrade("unread", from_="A100-PCIe").warnings)
    with pytest.raises(UserError, match=hint):
        data.upgrade("unread", from_="A100-PCIe", price=PLANTED_PRICES)


def test_public_results_answer_for_an_a100_in_plain_words(data):
    reply = data.upgrade("bert", from_="A100-40GB")
    memory = by_name(reply)[A100_80]
    assert (memory.step, memory.evidence) == ("more memory", "matched_pairs")
    assert 0 < memory.gain_low < memory.gain < memory.gain_high < 0.7
    assert memory.also_changes == ["memory bandwidth (+31%)"]
    text = details_of("upgrade", "bert", "--from", "A100-40GB")
    assert "is associated with" in reply.summary
    assert "again with its memory limited to 40 GB" in text
    assert "PCIe 5 needs a newer chip" in text
    assert (reply.records[-1].step, reply.records[-1].gain) == ("PCIe 5", None)


def test_public_results_answer_for_an_h100_card_in_plain_words(data):
    reply = data.upgrade("resnet", from_="H100-PCIe")
    first = reply.records[0]
    assert (first.step, first.to_accelerator, first.step_price) == ("NVLink", H100, None)
    assert 0.2 < first.gain_low < first.gain_high < 1
    assert reply.summary.endswith(
        f"It is worth paying up to {first.gain:.0%} more per accelerator."
    )
    assert "NCCL_P2P_DISABLE=1" in first.separating_run
    # The list's "H100" is taken for the module, and so does not price the card.
    assert any("price lists have no H100-PCIe-80GB" in note for note in reply.warnings)


def test_a_gain_from_other_workloads_is_marked(data):
    text = screen_of("upgrade", "uncatalogued", "--from", "H100-PCIe")
    assert "no result measures it on this one" in text
    assert "comparisons, other workloads" in text


def test_purchase_prices_come_before_rents(data):
    first = data.upgrade("bert", from_=A100).records[0]
    assert (first.to_accelerator, first.pay, first.currency) == (A100_80, "buy", "USD")
    assert (first.present_price, first.step_price) == (10_000, 5000)
    assert first.worth_paying == pytest.approx(10_000 * first.gain)


@pytest.mark.parametrize(
    ("options", "present", "extra"),
    [
        ({"term": "on demand"}, 1.5, 0.5),
        ({"provider": "dear"}, 3, 6),
        ({"price": "present=1.25/h"}, 1.25, 0.75),
        ({"price": "H100=$4/h"}, 1.5, 2.5),
    ],
)
def test_rents_are_the_lowest_on_one_term_unless_stated(data, options, present, extra):
    row = by_name(data.upgrade("bert", from_=A100, **options))[H100]
    assert (row.pay, row.present_price, row.step_price) == ("rent", present, extra)


def test_a_cheap_step_on_weak_evidence_does_not_come_first(data):
    reply = data.upgrade("bert", from_=A100, price=[f"{H200}=10100", "H100=20000"])
    assert reply.records[0].to_accelerator == H100
    assert by_name(reply)[H200].gain_per_money > reply.records[0].gain_per_money
    assert f"does not rule out that {H200}" in reply.doubts[0]


def test_saved_prices_in_another_currency_are_left_out(data):
    reply = data.upgrade("bert", from_=A100, price="memory=€900")
    assert {(row.currency, row.present_price) for row in reply.records[:1]} == {("EUR", None)}
    assert any("another currency" in note for note in reply.warnings)


def test_a_models_gain_counts_the_layout_that_more_memory_allows(data):
    reply = data.upgrade(model="llama-3.1-8b", from_=A100, term="on_demand")
    rows = by_name(reply)
    memory = rows[A100_80]
    assert (memory.evidence, memory.fits_memory) == ("forecast", True)
    assert 0 <= memory.layout_gain_low < memory.layout_gain < memory.gain < memory.gain_high
    assert "with 8 accelerators" in reply.summary
    # Instances of one cannot run a job on eight.
    assert "GH200-96GB" not in rows


def test_beside_a_workload_the_layout_leaves_the_measured_gain(data):
    alone, both = (data.upgrade("bert", from_=A100, model=name) for name in (None, "8B"))
    assert by_name(both)[A100_80].gain == by_name(alone)[A100_80].gain
    assert ("layout_gain" in both.columns, "layout_gain" in alone.columns) == (True, False)


def test_a_model_that_does_not_fit_names_the_steps_on_which_it_does(data):
    reply = data.upgrade(model="30B", from_=A100, count=8)
    assert reply.doubts[0].startswith(f"It does not fit on 8 × {A100}. It does on as many")
    assert {row.gain for row in reply.records} == {None}


@pytest.mark.parametrize(
    "arguments",
    ["demo_upgrade --from A100 --price pcie=500 --price present=9000", f"--model 8B --from {A100}"],
)
def test_the_terminal_shows_one_table_within_100_columns(data, arguments):
    lines = ask("upgrade", *arguments.split()).stdout.splitlines()
    assert sum(line.startswith("─") for line in lines) == 1
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workload": None}, "Name a workload"),
        ({"workload": "berth"}, "bert"),
        ({"from_": "A1000000"}, "There is no accelerator"),
        ({"to": "T4"}, "is no step up"),
        ({"count": 8}, "need a --model"),
        ({"pcie_generation": "fast"}, "expected a generation"),
        ({"workload": "demo_upgrade", "from_": "A100", "memory": 24}, "have no such A100"),
        ({"price": "4000"}, "expected memory=4000"),
        ({"price": "memory=lots"}, "--price memory"),
        ({"price": "memory=-5"}, "--price memory"),
        ({"price": "memroy=4000"}, "no step and no accelerator.*memory"),
        ({"price": "nvlink=4000"}, "which no step adds"),
        ({"price": ["memory=1", "memory=2"]}, "two prices"),
        ({"price": ["memory=4000", "H100=3/h"]}, "do not compare"),
        ({"price": ["memory=€4000", "H100=$30000"]}, "several currencies"),
    ],
)
def test_a_mistake_is_named(data, options, message):
    with pytest.raises(UserError, match=message):
        data.upgrade(**{"workload": "bert", "from_": A100} | options)
