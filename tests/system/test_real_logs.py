"""Real training logs, against figures that were worked out from them apart from trainrank."""

import pytest

from tests.commands import answer
from tests.processes import SHARED

LOGS = SHARED / "samples/logs"
pytestmark = pytest.mark.skipif(not LOGS.is_dir(), reason="the shared files are not here")

FIELDS = (
    *("tokens_per_second", "step_time_s", "accelerator_count", "tensor_parallel"),
    *("pipeline_parallel", "precision", "global_batch_size", "sequence_length", "final_loss"),
    "parameters",
)
_ = None
# By the options that they need, which are for what they do not say.
SAMPLES = {
    (): {
        "nemo1_llama3_8b_b200.log": (242_280, 4.328, 8, 1, 1, "fp8", 128, 8192, _, 7.39e9),
        "nemo1_qwen3_30b_moe_b200.log": (266_790, 3.930, 16, 1, 1, "fp8", 256, 4096, _, 30.5e9),
        "torchtitan_qwen3_14b_mxfp8_b200.log": (
            *(94_388, 1.823, 8, 1, 1, "mxfp8", 1344, 128, 6.36463, 14_768_307_200),
        ),
        "torchtitan_qwen3_14b_bf16_b200.log": (67_024, 2.444, 8, 1, 1, "bf16", 40, 4096, _, _),
    },
    ("accelerator=H100",): {
        "megatron_llama8b_tp4_dp2.log": (4063, 8.066, 8, 4, 1, "bf16", 32, 1024, 7.46571, 8.03e9),
        "megatron_llama8b_tp2_dp4.log": (3512, 9.330, 8, 2, 1, "bf16", 32, 1024, 7.410186, 8.03e9),
        "megatron_2021_64gpu.log": (7650, 137.07, 64, 4, 16, "fp16", 1024, 1024, _, 52e9),
        "megatron_deepspeed_16gpu.log": (55_788, 75.18, 16, 1, 1, "fp16", 2048, 2048, _, 6.65e9),
        "maxtext_excerpt.log": (4 * 8672, 5.668, 4, _, _, _, _, _, 10.374, _),
        "nanotron_tp2.log": (30_340, 0.540, 2, 2, 1, "bf16", 4, 4096, _, 3.21e9),
    },
    ("accelerator=H100", "accelerator_count=256"): {
        "nemo_dllogger_gpt175b.json": (165_770, 25.30, _, 4, 8, "fp8", 2048, 2048, _, 175e9),
        "nemo2_excerpt.log": (_, 47.12, _, _, _, _, 512, _, 11.02, _),
        "torchtitan_llama3_8b_32xh100_excerpt.log": (256 * 6785, _, _, _, _, _, _, _, 3.437, _),
        # Its own 2.479 s is the time of nine steps, divided by ten.
        "tensorboard_torchtitan": (256 * 1486.76, 2.479 * 10 / 9, _, _, _, _, _, _, 11.226, _),
    },
}


@pytest.mark.parametrize("options", SAMPLES)
def test_each_sample_gives_its_figures_within_one_per_cent(tmp_path, monkeypatch, options):
    monkeypatch.setenv("TRAINRANK_HOME", str(tmp_path))
    samples = SAMPLES[options]
    rows = answer("check", *(LOGS / name for name in samples), *(f"--set={o}" for o in options))
    by_name = {row["file"].partition("/")[0]: row for row in rows}
    for name, figures in samples.items():
        pairs = ((field, f) for field, f in zip(FIELDS, figures, strict=True) if f is not None)
        expected = {n: f if isinstance(f, str) else pytest.approx(f, rel=0.01) for n, f in pairs}
        expected |= {"status": "success", "implausible": None}
        assert {field: by_name[name][field] for field in expected} == expected
