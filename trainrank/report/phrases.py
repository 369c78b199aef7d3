"""Names of models, sweeps, layouts and GPUs, which the commands and the report share."""

from trainrank.rows import Row
from trainrank.text import configuration

MODEL_TITLES = {
    "best_supported": "Best supported traits",
    "as_asked": "Memory, link and tensor cores",
    "custom": "Your terms",
}
LAYOUT_HEADINGS = {
    "tensor_parallel": "TP",
    "pipeline_parallel": "PP",
    "context_parallel": "CP",
    "expert_parallel": "EP",
    "data_parallel": "DP",
    "sharding": "Sharding",
    "micro_batch_size": "Micro",
    "activation_checkpointing": "Ckpt",
}
_UNITS = {"power_cap_w": "W", "clock_mhz": "MHz"}
_FAULTS = {
    "is_hot_spot": "hot spot",
    "is_straggler": "straggler",
    "is_cooling_worse": "warming",
    "is_throttled": "throttled",
    "is_lost": "lost",
}


def setting(row: Row) -> str:
    return f"{row[row['lever']]:g} {_UNITS[row['lever']]}"


def sweep_name(row: Row) -> str:
    batch = row["global_batch_size"] and f"batch {row['global_batch_size']}"
    parts = [f"{row['workload']} on {configuration(row)}", batch, row["optimizer"]]
    return f"{', '.join(filter(None, parts))} (sweep {row['sweep_id']})"


def power_contrast(row: Row) -> str:
    if row["factor"] == "cooling":
        return f"{row['level']} vs {row['base_level']} cooling"
    return f"{row['level']} vs {row['base_level']} W, {row['accelerator']}"


def layout_cells(row: Row) -> dict[str, str]:
    words = {None: "", True: "yes", False: "no"}
    return {
        heading: words[row[name]] if isinstance(row[name], bool | None) else str(row[name])
        for name, heading in LAYOUT_HEADINGS.items()
    }


def layout_name(row: Row, group: list[Row]) -> str:
    """By the choices in which the group's layouts differ. The data degree follows from those."""
    varying = {
        heading
        for name, heading in LAYOUT_HEADINGS.items()
        if name != "data_parallel" and any(other[name] != row[name] for other in group)
    }
    cells = (
        f"{name} {cell}" for name, cell in layout_cells(row).items() if cell and name in varying
    )
    return ", ".join(cells).replace("Sharding ", "") or f"batch {row['global_batch_size']}"


def gpu_name(gpu: Row) -> str:
    return f"{gpu['host']}:{gpu['gpu']}" if gpu["host"] else str(gpu["gpu"])


def faults(gpu: Row) -> str:
    return ", ".join(word for column, word in _FAULTS.items() if gpu[column])
