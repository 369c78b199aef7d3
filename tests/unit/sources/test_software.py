import json

import pytest

from tests.rounds import Round, system_fields
from trainrank.sources.mlperf.documents import read_system


def read(benchmark="", **fields):
    return read_system(json.dumps(system_fields(**fields)).encode(), benchmark)


@pytest.mark.parametrize(
    ("typed", "framework", "version", "container"),
    [
        ("v26.6_primus", "primus", "26.6", None),
        ("AMD Primus Framework v26.7", "primus", "26.7", None),
        ("Primus v26.10", "primus", "26.10", None),
        ("NVIDIA Megatron-Bridge 26.04", "megatron", None, "26.04"),
        ("Megatron-Core 0.20.0", "megatron", "0.20.0", None),
        ("Primus (Megatron-LM backend) on PyTorch", "megatron+primus+pytorch", None, None),
        ("NVIDIA NeMo Megatron Release 23.04", "nemo", None, "23.04"),
        ("hstu", "hstu", None, None),
        ("Tunix", "jax", None, None),
        ("CUDA 12.3", None, None, None),
    ],
)
def test_frameworks(typed, framework, version, container):
    row = read(framework=typed)
    assert (row["framework"], row["framework_version"]) == (framework, version)
    assert row["container_version"] == container


@pytest.mark.parametrize(
    "stack",
    [
        "flux1: CUDA 12.9, NCCL 2.27; llama: CUDA 13.2",
        "flux1: CUDA 12.9; NCCL 2.27; llama31_8b: CUDA 13.2",
        "FLUX.1 runs: CUDA 12.9, NCCL 2.27, Llama 3.1 8B pretraining: CUDA 13.2",
        "DLRMv4 and FLUX: CUDA 12.9, NCCL 2.27; GPT-OSS, Llama: CUDA 13.2; Llama 2: CUDA 11.0",
        "llama: CUDA 11.0, NCCL 2.0; flux1: CUDA 12.9, NCCL 2.27; llama31_8b: CUDA 13.2",
        "CUDA 12.9, NCCL 2.27 (FLUX); CUDA 13.2 (Llama)",
        "CUDA 12.9 (FLUX), 13.2 (Llama), NCCL 2.27 (FLUX only)",
        "CUDA 12.9 for FLUX, NCCL 2.27 for FLUX, CUDA 13.2 for Llama",
        ["flux1: CUDA 12.9, NCCL 2.27", "llama: CUDA 13.2"],
        {"flux1": "CUDA 12.9, NCCL 2.27", "llama": ["CUDA 13.2"]},
        {"flux1": {"cuda_version": "12.9", "nccl_version": "2.27"}, "llama": {"cuda": "13.2"}},
        {"cuda_version": "flux1: 12.9; llama: 13.2", "nccl_version": "2.27 (FLUX)"},
        {"cuda_version": {"flux1": "12.9", "llama": "13.2"}, "nccl": {"flux1": "2.27"}},
    ],
)
def test_each_benchmark_has_its_own_stack_and_an_unlisted_one_has_none(stack):
    rows = [read(name, other_software_stack=stack) for name in ("flux1", "llama31_8b", "bert", "")]
    versions = [(row["cuda_version"], row["nccl_version"]) for row in rows]
    assert versions == [("12.9", "2.27"), ("13.2", None), (None, None), (None, None)]


@pytest.mark.parametrize(
    ("benchmark", "container", "cuda"),
    [
        ("llama2_70b_lora", "26.04", "13.2.1"),
        ("gpt_oss_20b", "26.04", "13.2.1"),
        ("deepseekv3_671b", "26.09", "13.4.1"),
        ("dlrmv4", "26.09", None),
        ("qwen35_397b_grpo", "26.08", None),
        ("dlrm_dcnv2", None, None),
    ],
)
def test_what_is_listed_for_all_benchmarks_holds_for_each(benchmark, container, cuda):
    row = read(
        benchmark,
        framework="PyTorch 26.04 (Llama and GPT-OSS); 26.09 (DeepSeek and DLRMv4); 26.08 (Qwen),"
        " NeMo, TensorRT-LLM (Qwen generation)",
        other_software_stack="cuDNN 9.21; Llama and GPT-OSS: CUDA 13.2.1; DeepSeek: CUDA 13.4.1;"
        " host NVIDIA kernel driver 595.71.05.",
    )
    assert (row["container_version"], row["cuda_version"]) == (container, cuda)
    common = [row[name] for name in ("framework", "cudnn_version", "driver_version")]
    assert common == ["nemo+pytorch", "9.21", "595.71.05"]


def test_of_several_versions_without_a_known_label_none_is_taken():
    assert read(other_software_stack="old: ROCm 7.0.2; new: ROCm 7.2.0")["rocm_version"] is None


def test_results_of_one_system_are_published_with_their_own_stacks(source, tables):
    made = Round(source, "6.1")
    stack = "flux1: ROCm 7.0.2; llama: ROCm 7.2.0; novel_net: ROCm 8.0"
    for benchmark in ("llama31_405b", "novel_net", "unlisted"):
        made.add("box", 30, benchmark, other_software_stack=stack)
    versions = tables()["results"].set_index("workload").rocm_version
    assert versions.dropna().to_dict() == {"llama31_405b": "7.2.0", "novel_net": "8.0"}
    assert len(versions) == 3
