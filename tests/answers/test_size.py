import json

import pytest

import trainrank
from tests.commands import answer, details_of, screen_of, text_of
from tests.inference import TESTED_ON_ONE_H200, InferenceRound, summary_log, vllm_result
from tests.inhouse import write
from tests.publications import shared_publication
from trainrank import UserError
from trainrank.answers.size_load import load_of

PRICES = """provider,gpu,gpus,price per hour,term
big,B200,8,80,on demand
small,H200 SXM,1,3,on demand
small,H200 SXM,1,1,spot
small,A100 SXM4 80GB,1,1,on demand
"""


@pytest.mark.parametrize(
    ("typed", "rate"),
    [
        *[(200, 50_000), ("200", 50_000), ("200/s", 50_000), ("0.2k requests a second", 50_000)],
        *[("200 QPS", 50_000), ("12,000 rpm", 50_000), ("50k tokens/s", 50_000)],
        *[("3M tpm", 50_000), ("50000tok/s", 50_000), ("2t tokens", 2e12)],
    ],
)
def test_a_load_is_read_as_people_write_it(typed, rate):
    assert load_of(typed, None, is_tokens=True, output_tokens=250).rate == rate


@pytest.mark.parametrize("typed", ["", "-5", "0", "many", "200 users", "200/day", "1e99"])
def test_any_other_load_is_refused(typed):
    with pytest.raises(UserError, match="--load is"):
        load_of(typed, None, is_tokens=True, output_tokens=250)


def fill(home, source):
    made, b200 = InferenceRound(source, "6.0"), {"accelerator_model_name": "NVIDIA B200"}
    for model in ("llama2-70b-99", "llama2-70b-99.9"):
        made.add("h200", 32_000, model)
    made.add("slower", 24_000)
    made.add("h200_MaxQ", 64_000)
    made.add("b200", 96_000, **b200)
    made.add("h200", 16_000, scenario="Interactive")
    made.add("b200", 1200, "llama3_1-405b", **b200)
    made.add("h200", 0, "resnet50", log=summary_log(samples=800))
    write(home.prices / "list.csv", PRICES)
    for name, result in {
        "slow.json": vllm_result(400, 50, tokens=(2000, 100), p99_tpot_ms=68, p99_ttft_ms=9500),
        "huge.json": vllm_result(model_id="Llama-3.1-405B"),
        "mock.json": vllm_result(9000, 0.1, tokens=(2000, 100), date="20250101-000000"),
    }.items():
        write(home.inbox / name, json.dumps(result))
        write(home.inbox / f"{name}.options.toml", TESTED_ON_ONE_H200)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    with shared_publication(tmp_path_factory.mktemp("size"), fill):
        yield trainrank.open()


def test_a_benchmark_is_sized_from_its_best_results(data):
    sized = data.size("llama-2-70b", load=200)
    h200, b200 = sized.records
    assert "200 requests/s (50,000 output tokens/s)" in sized.summary
    assert "the cheapest fleet is 15 × H200-SXM5-141GB" in sized.summary
    assert (h200.throughput_per_accelerator, h200.evidence_count) == (4000, 2)
    assert h200.accelerator_count_low < h200.accelerator_count < h200.accelerator_count_high
    assert (h200.spare_capacity, h200.power_kw) == (pytest.approx(0.2), 10.5)
    assert h200.facility_kw_high / h200.facility_kw == pytest.approx(
        h200.accelerator_count_high / 15
    )
    assert (h200.cost_per_hour, h200.cost_per_million) == (45, pytest.approx(0.25))
    # Five of eight are needed, and the machine is paid for whole.
    assert (b200.accelerator_count, b200.cost_per_hour) == (5, 80)
    assert "the most to hope for" in screen_of("size", "llama2-70b", "--load", 200)
    assert "--spare 1 is read as 1%." in screen_of("size", "llama2-70b", "--load", 9, "--spare", 1)
    assert "never measured: A100-SXM4-80GB" in " ".join(sized.notes)
    assert answer("size", "llama2-70b", "--load", 200) == sized.rows

    assert data.size("llama2-70b", load=200, term="spot").records[0].cost_per_hour == 15
    assert data.size("llama2-70b", load=200, spare=0).records[0].accelerator_count == 13
    assert (
        data.size("llama2-70b", load=200, scenario="Interactive").rows[0]["accelerator_count"] == 30
    )
    assert data.size("resnet", load=1000).records[0].accelerator_count == 12
    assert data.size("llama3.1-405b", load=0.01).records[0].accelerator_count == 2

    ranked = data.size("llama2-70b", by="throughput")
    assert [row.cost_per_million for row in ranked.records] == pytest.approx([10 / 43.2, 3 / 14.4])
    assert (
        "B200-SXM-180GB serves the most, about 12,000 tokens/s per accelerator; H200"
        in ranked.summary
    )
    assert "H200-SXM5-141GB costs the least at small on demand" in ranked.summary
    assert "Priced" in screen_of("size", "llama2-70b")
    scaled = data.size("llama2-70b", accelerator="GB300")
    assert (scaled.records[0].basis, scaled.records[0].scaled_from) == ("scaled", "B200-SXM-180GB")
    assert "It is scaled from B200" in text_of("size", "llama2-70b", "--accelerator", "GB300")
    assert "interactive, server" in text_of("size")

    for options, message in [
        ({"workload": "llama2-7"}, "llama2-70b"),
        ({"workload": "resnet", "load": "5 tokens/s"}, "counts no tokens"),
        ({"workload": "resnet", "scenario": "offline"}, "it has server"),
        ({"workload": "resnet", "ttft": "1s"}, "Use it with --model"),
        ({"workload": "resnet", "model": "8B"}, "not both"),
        ({"load": 5}, "Name a model"),
        ({"workload": "llama3.1-405b", "accelerator": "T4"}, "does not fit"),
    ]:
        with pytest.raises(UserError, match=message):
            data.size(**options)


def test_a_model_is_sized_from_physics_and_the_teams_tests(data):
    def one(model="llama-3.1-70b", **options):
        return data.size(model=model, accelerator="H100 SXM 80GB", **options).records[0]

    usual, half = one(load=50), one(load=50, precision="bf16")
    assert (usual.precision, usual.least_tensor_parallel, half.least_tensor_parallel) == (
        "fp8",
        1,
        2,
    )
    assert usual.accelerator_count < half.accelerator_count
    assert half.accelerator_count % half.tensor_parallel == 0
    assert half.accelerator_count * half.throughput_per_accelerator >= 1.2 * 50 * 200
    tight = one(load=50, tpot="25ms", ttft="0.5s")
    assert (tight.p99_tpot_ms <= 25, tight.p99_ttft_ms <= 500) == (True, True)
    assert tight.accelerator_count > usual.accelerator_count
    assert one(input_tokens="8k").throughput_per_accelerator < usual.throughput_per_accelerator / 3
    wide = one(tensor_parallel=4, kv_precision="bf16")
    assert wide.max_concurrency == pytest.approx(one(tensor_parallel=4).max_concurrency / 2, abs=1)
    assert "--tpot is costly" in details_of("size", "--model", "70B", "--tpot", "14ms")
    assert "untested here" in screen_of("size", "--model", "70B", "--load", 5)

    # The test wrote 400 tokens a second at 50 ms each, so this limit is met at about that load.
    tested = data.size(model="llama-3.1-8b", accelerator="H200", tpot="68ms", ttft="9s")
    (row,) = tested.records
    assert (row.basis, row.evidence_count) == ("load_tests", 1)
    assert (row.precision, row.input_tokens, row.output_tokens) == ("bf16", 2000, 100)
    assert row.throughput_per_accelerator == pytest.approx(400, rel=0.1)
    assert "took 9,500 ms to the first token" in " ".join(
        data.size(model="llama-3.1-8b", accelerator="H200").doubts
    )
    assert "This takes --input-tokens, --output-tokens and --precision from" in " ".join(
        tested.doubts
    )
    assert data.size(model="qwen3-8b").records[0].input_tokens == 1000
    assert "does not fit 1 × H200" in " ".join(data.size(model="llama-3.1-405b").warnings)
    assert "too fast to be true: 1 load test" in " ".join(tested.warnings)

    for options, message in [
        ({"tpot": "1ms"}, "missed at any load"),
        ({"tpot": 50}, "with its unit"),
        ({"precision": "bf16", "tensor_parallel": 1}, "do not fit"),
        ({"tensor_parallel": 3}, "cannot be split 3 ways"),
        ({"precision": "fp3"}, "expected bf16"),
        ({"scenario": "offline", "ttft": "1s"}, "has no limits"),
    ]:
        with pytest.raises(UserError, match=message):
            one(**options)
