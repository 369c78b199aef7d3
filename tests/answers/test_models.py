"""`model`, and `predict` and `plan` for a transformer: by name, and as a team's own workload."""

import json
import shutil

import pytest

import trainrank
from tests.commands import answer, ask, screen_of, text_of
from tests.inhouse import write
from tests.releases.names import unpack_released_home
from tests.rounds import Round, small_round
from trainrank.errors import UserError

H100 = "H100-SXM5-80GB"
CONFIG = {
    "model_type": "llama",
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "vocab_size": 32000,
}
CONFIG |= {"num_hidden_layers": 16, "num_attention_heads": 32, "num_key_value_heads": 8}
# LLM Foundry's published run of MPT-7B on one node, and its tokens a second on 128 and 512.
MPT = "model,SeqLen (T),# GPUs,GPU,MicroBatchSize,GlobalBatchSize,Throughput (T/s),Precision"
MPT += ",Sharding Strategy,Activation Checkpointing,NumParams\n"
MPT += "mpt,2048,8,h100_80gb,6,48,85144,amp_bf16,FULL_SHARD,False,6658859008\n"
MPT_AT_SCALE = [1_340_830, 4_951_479]


def test_model_needs_no_publication(home, tmp_path):
    (row,) = answer("model", "Meta-Llama-3.1-8B", "--sequence-length", 8192)
    assert (row["parameters"], row["active_parameters"]) == (8_030_261_248,) * 2
    # 6 × the matrices without the input embedding, and 6 × layers × width × length for attention.
    assert row["flops_per_token"] == 6 * 7_504_658_432 + 6 * 32 * 4096 * 8192
    assert "of which 3.35B are active" in text_of("model", "qwen3-30b-a3b")
    assert "typical shape" in screen_of("model", "30B-A3B")
    assert "llama-3.3-70b is read as llama-3.1-70b" in screen_of("model", "llama-3.3-70b")
    assert "is read as" not in screen_of("model", "Meta-Llama-3.1-8B")
    assert len(answer("model")) > 30
    config = write(tmp_path / "config.json", json.dumps({"model_type": "mamba"}))
    with pytest.raises(UserError, match="mamba"):
        ask("model", config)


@pytest.mark.slow
def test_one_run_of_mpt_foresees_it_at_scale_without_its_publisher(
    home, source, publish, monkeypatch
):
    # So that the file's H100 is taken for the usual variant, as it is beside the real rounds.
    small_round(source)
    monkeypatch.setenv("TRAINRANK_LEFT_OUT_PUBLISHERS", "mosaicml/*")
    write(home.inbox / "mpt.csv", MPT)
    publish()
    assert answer("query", "from published_throughput where publisher like 'mosaic%'") == []
    measured, *rows = answer("predict", "mpt", "--accelerator", "H100", "--count", "8,128,512")
    assert (measured["basis"], measured["tokens_per_second"]) == ("measured", 85_144)
    assert [row["tokens_per_second"] for row in rows] == pytest.approx(MPT_AT_SCALE, rel=0.15)
    plan = answer("plan", "mpt", "--tokens", "2T", "--deadline", "30d", "--accelerator", "H100")
    assert 96 <= plan[0]["accelerator_count"] <= 192
    (row,) = answer("predict", "--model", "qwen3-8b", "--accelerator", H100, "--count", 64)
    where = f"base_model = 'qwen3-8b' and accelerator = '{H100}' and accelerator_count = 64"
    (listed,) = answer("query", f"from model_forecasts where {where}")
    for name in ("tokens_per_second", "tokens_per_second_low", "peak_memory_gb", "sharding"):
        assert listed[name] == pytest.approx(row[name])
    assert listed["own_run_count"] == row["own_run_count"] == 0


def test_a_teams_runs_name_their_model(home, publish, tmp_path):
    config = write(tmp_path / "tiny/config.json", json.dumps(CONFIG))
    runs = "model,gpu,seq_len,precision,tokens/s,mfu,cloud\n"
    runs += f"mine,8x{H100},2048,bf16,400000,,fast\nmine,8x{H100},2048,bf16,200000,,slow\n"
    runs += f"by_mfu,8x{H100},2048,bf16,,0.4,\nabsurd,8x{H100},2048,bf16,3000000,,\n"
    checked = answer("add", write(tmp_path / "r.csv", runs), "--set", f"base_model={config}")
    assert ["whose peak is 989" in (row["implausible"] or "") for row in checked].count(True) == 1
    shutil.rmtree(config.parent)
    write(home.inbox / "odd.csv", f"model,gpu,tokens/s,base_model\nodd,8x{H100},9000,nameless\n")
    write(home.inbox / "images.csv", f"model,gpu,samples/s,num_params\nnet,8x{H100},9000,25e6\n")
    write(home.inbox / "uneven.csv", f"model,gpu,tokens/s,tp,base_model\nu,8x{H100},9000,3,70B\n")
    write(home.root / "prices.csv", f"cloud,gpu,gpus,$/h\nfast,{H100},8,30\nslow,{H100},8,20\n")
    publish()

    models = answer("query", "from workload_models where base_model = 'tiny'")
    (by_mfu,) = answer("query", "from results where workload = 'by_mfu'")
    assert by_mfu["tokens_per_second"] == pytest.approx(
        0.4 * 8 * 989e12 / models[0]["flops_per_token"]
    )
    assert "Its base_model is not used" in text_of("rank", "odd")
    for workload in ("odd", "net"):
        assert "layout" not in answer("predict", workload, "--accelerator", H100, "--count", 16)[0]
        with pytest.raises(UserError, match="need a known model"):
            ask("predict", workload, "--accelerator", H100, "--count", 16, "--precision", "fp8")

    assert answer("predict", "u", "--accelerator", H100, "--count", 8)[0]["basis"] == "measured"
    (row,) = answer("predict", "mine", "--accelerator", H100, "--count", 16)
    assert (row["base_model"], row["precision"], row["basis"]) == ("tiny", "bf16", "extrapolated")
    assert row["tokens_per_second"] == pytest.approx(800_000, rel=0.15)
    same = ["--sequence-length", "2k", "--precision", "bf16", "--accelerator", H100, "--count", 8]
    (row,) = answer("predict", "--model", next(iter(home.model_configs())), *same)
    assert row["basis"] == "measured"
    with pytest.raises(UserError, match="as --model mpt-7b"):
        ask("plan", "mpt-7b")
    job = ["plan", "mine", "--tokens", "100B", "--deadline", "2d"]
    best, slow = answer(*job)[0], answer(*job, "--provider", "slow")[0]
    assert (best["priced_by"], best["timed_at"], slow["timed_at"]) == ("fast", "fast", "slow")
    assert slow["accelerator_count"] > best["accelerator_count"]
    assert answer(*job, "--parameters", "1B")[0]["sharding"] in ("ZeRO-1", "ZeRO-3/FSDP")


@pytest.mark.parametrize(("speed", "is_told"), [(15_000, True), (95_000, False)])
def test_a_forecast_says_if_a_run_of_the_teams_has_slowed_it(home, publish, speed, is_told):
    header = "model,base_model,gpu,precision,sequence_length,tokens/s"
    write(home.inbox / "r.csv", f"{header}\nw,llama-3.1-8b,8x{H100},bf16,4096,{speed}\n")
    publish()
    job = ["--model", "llama-3.1-8b", "--accelerator", H100, "--tokens", "1B"]
    for command in (["predict", *job, "--count", 16], ["plan", *job]):
        assert ("than published runs alone" in screen_of(*command)) == is_told


def test_no_benchmark_is_planned_on_what_cannot_run_it(home, source, publish):
    made = Round(source, "5.1")
    for nodes in (32, 128, 512):
        made.add(f"n{nodes}", 9e4 / nodes, number_of_nodes=str(nodes))
    publish()
    with pytest.raises(UserError, match="No count of RTX 4090"):
        ask("plan", "llama31_405b", "--accelerator", "4090")
    (row,) = answer("predict", "llama31_405b", "--accelerator", "4090", "--count", 2048)
    assert row["warning"] == "no cluster of it is known"
    (row,) = answer("predict", "llama31_405b", "--accelerator", "V100-SXM2-16GB", "--count", 1281)
    assert row["warning"] == "no layout of it fits in memory"
    (result, *_) = answer("query", "from results order by accelerator_count")
    assert (result["sequence_length"], result["mfu"] > 0) == (8192, True)
    assert result["tokens_per_second"] == pytest.approx(8192 * result["samples_per_second"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "rlhf"}, '--task is "rlhf"'),
        ({"sharding": "zero4"}, "--sharding"),
        ({"tensor_parallel": "0"}, "whole number"),
        ({"micro_batch_size": "9" * 5000}, "at most"),
        ({"model": None}, "either a workload or a --model"),
        ({"model": "lama-3.1-8b"}, "Did you mean"),
    ],
)
def test_a_wrong_option_is_named(released, options, message):
    with pytest.raises(UserError, match=message):
        released.predict(**{"model": "8B", "accelerator": "H100", "count": 8} | options)


def test_an_older_publication_asks_to_be_renewed(released):
    with pytest.raises(UserError, match="Renew it"):
        released.predict(model="8B", accelerator="H100", count=8)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return trainrank.open(unpack_released_home(tmp_path_factory.mktemp("home")).root)
