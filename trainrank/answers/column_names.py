"""The columns of results in words, for sentences and for tables that people read."""

from trainrank.models.regression.terms import label

_WORDS = {
    "accelerator": "accelerator model",
    "accelerator_count": "accelerator count",
    "node_count": "node count",
    "years": "MLPerf round",
    "network_fabric": "network type",
    "network_gbit_s": "network speed",
    "host_processor": "host processor",
    "host_processors_per_node": "host processors per node",
    "host_processor_cores": "host processor cores",
    "host_memory_gb": "host memory",
    "micro_batch_size": "micro-batch size",
    "tensor_parallel": "tensor parallel",
    "pipeline_parallel": "pipeline parallel",
    "context_parallel": "context parallel",
    "expert_parallel": "expert parallel",
    "activation_checkpointing": "activation checkpointing",
    "framework_version": "framework version",
    "container_version": "container version",
    "cuda_version": "CUDA version",
    "cuda_driver_version": "CUDA driver version",
    "cudnn_version": "cuDNN version",
    "nccl_version": "NCCL version",
    "rocm_version": "ROCm version",
    "driver_version": "driver version",
    "kernel_version": "kernel version",
    "operating_system": "operating system",
    "stated_power_w": "stated power",
    "thermal_throttling": "throttled by heat",
    "power_capping": "held back by power cap",
    "gpu_clock_mhz": "GPU clock",
}
_UNITS = {"_gbit_s": "Gbit/s", "_gb": "GB", "_w": "W", "_mhz": "MHz"}


def in_words(column: str) -> str:
    """A column of trainrank's in words. A team's own column keeps its spelling."""
    return _WORDS.get(column) or label(column)


def with_unit(column: str) -> str:
    """The words with the unit that the column's name states, as in "host memory (GB)"."""
    words = in_words(column)
    units = [unit for suffix, unit in _UNITS.items() if column.endswith(suffix)]
    return f"{words} ({units[0]})" if units and words != column else words
