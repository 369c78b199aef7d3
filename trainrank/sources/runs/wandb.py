"""Reads what Weights & Biases writes: a run's folder, and the table that its API exports."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from trainrank.errors import BadFileError
from trainrank.host import KERNEL_VERSION
from trainrank.parsing.json_records import parse_document
from trainrank.parsing.sheet import Record, Sheet, flatten, number_in, sheet_of_records
from trainrank.text import listed

_RUN_ID = re.compile(r"(?:offline-)?run-\d{8}_\d{6}-(.+)")
_LISTS_OF_GPUS = ("gpu_nvidia", "gpu_amd")
_METADATA_KEPT = {"startedAt", "os", "gpu", "gpu_count", "cudaVersion", *_LISTS_OF_GPUS}
# A step may use fewer nodes than its job holds, so its count comes first.
_SLURM_NODES = ("step_num_nodes", "job_num_nodes", "nnodes")
_SLURM_GPUS = "gpus_on_node"


def needed_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """What a run needs of wandb-metadata.json. The rest names people, hosts and accounts."""
    kept = {key: value for key, value in metadata.items() if key in _METADATA_KEPT}
    if isinstance(slurm := metadata.get("slurm"), dict):
        kept["slurm"] = {key: slurm[key] for key in (*_SLURM_NODES, _SLURM_GPUS) if key in slurm}
    return kept


def read_folder(name: str, documents: dict[str, Any]) -> tuple[dict[str, object], list[str]]:
    """The run of a folder that has a summary. Another field here would change released ids."""
    if "wandb-summary.json" not in documents:
        raise BadFileError("has neither a wandb-summary.json nor a run-ID.wandb")
    metadata = documents.get("wandb-metadata.json", {})
    run_id, config = _RUN_ID.fullmatch(name), documents.get("config.yaml", {})
    machine, notes = machine_of(metadata)
    return {
        "run_id": run_id[1] if run_id else name,
        "startedAt": metadata.get("startedAt"),
        **machine,
        "summary": with_whole_runtime(documents["wandb-summary.json"]),
        "config": {k: v.get("value", v) if isinstance(v, dict) else v for k, v in config.items()},
    }, notes


def machine_of(metadata: dict[str, Any]) -> tuple[dict[str, object], list[str]]:
    """The fields of the hardware and software that a run's metadata describes, and notes."""
    kernel = re.match(rf"Linux-({KERNEL_VERSION})", str(metadata.get("os")))
    hardware, notes = _hardware(metadata)
    software = {
        "cuda_supported": metadata.get("cudaVersion"),
        "kernel_version": kernel and kernel[1],
    }
    return hardware | software, notes


def _hardware(metadata: dict[str, Any]) -> tuple[dict[str, object], list[str]]:
    """W&B describes the machine that logs. Only Slurm's variables tell of the job's others."""
    names, slurm = _gpu_names(metadata), metadata.get("slurm", {})
    nodes = next(filter(None, (number_in(slurm.get(key)) for key in _SLURM_NODES)), 1)
    several: dict[str, object] = {"node_count": nodes} if nodes > 1 else {}
    if len(names) > 1:
        return several, [
            f"Its machine has {listed(names)}. Say which the run used, with"
            " --set accelerator=NAME and --set accelerator_count=N."
        ]
    per_node = (
        slurm[_SLURM_GPUS] if number_in(slurm.get(_SLURM_GPUS)) else metadata.get("gpu_count")
    )
    return {"gpu_name": next(iter(names), None), "gpus_per_node": per_node, **several}, []


def _gpu_names(metadata: dict[str, Any]) -> list[str]:
    """`gpu` names only the first, or in some versions is a list written as text."""
    lists = (metadata[key] for key in _LISTS_OF_GPUS if isinstance(metadata.get(key), list))
    each = {str(g["name"]) for gpus in lists for g in gpus if isinstance(g, dict) and g.get("name")}
    first = set(str(metadata.get("gpu") or "").strip("[]").split(", ")) - {""}
    return sorted(each if len(each) > 1 else first or each)


def with_whole_runtime(summary: Any) -> Any:
    """`_runtime` stops at the last logged metric, and `_wandb.runtime` at the run's end."""
    own = summary.get("_wandb") if isinstance(summary, dict) else None
    if not isinstance(own, dict) or "runtime" not in own:
        return summary
    # The first has decimals and the second has none, so a second between them says nothing.
    is_longer = (number_in(own["runtime"]) or 0) > (number_in(summary.get("_runtime")) or -1) + 1
    rest = {key: value for key, value in own.items() if key != "runtime"}
    return summary | {"_wandb": rest} | ({"_runtime": own["runtime"]} if is_longer else {})


def expand_export(sheet: Sheet) -> Sheet:
    """Spreads the summary and config of the API's export, a Python dict each, over columns."""
    if not {"summary", "config"} <= set(sheet.header):
        return sheet
    return sheet_of_records(_expanded(sheet))


def _expanded(sheet: Sheet) -> Iterator[tuple[int | None, Record]]:
    for line, *cells in zip(sheet.lines, *(c.to_pylist() for c in sheet.columns), strict=True):
        row = dict(zip(sheet.header, cells, strict=True))
        summary = with_whole_runtime(_literal(row["summary"]))
        yield line, flatten(row | {"summary": summary, "config": _literal(row["config"])})


def _literal(text: str | None) -> Any:
    if not text or not text.startswith("{"):
        return text
    try:
        return parse_document(text)
    except BadFileError:
        try:
            return ast.literal_eval(re.sub(r"(?<=[ \[])-?(?:nan|inf)(?=[,}\]])", "'NaN'", text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return text
