"""Reads the run folders of Weights & Biases and of Hugging Face's Trainer into records."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import yaml

from trainrank.decoding import decode
from trainrank.errors import BadFileError
from trainrank.files import MAX_DOCUMENT_BYTES
from trainrank.parsing.folder import Folder
from trainrank.parsing.json_records import parse_document
from trainrank.parsing.privacy import people_in, scrub_document
from trainrank.parsing.sheet import Record, Sheet, flatten, sheet_of_records

WANDB, TRAINER = "Weights & Biases run folder", "Hugging Face Trainer folder"
Documents = dict[str, Any]

_MAX_STATE_BYTES = 128 * 2**20
_FILES = {
    WANDB: ("wandb-metadata.json", "wandb-summary.json", "config.yaml"),
    TRAINER: (
        "trainer_state.json",
        "train_results.json",
        "all_results.json",
        "config.json",
        "README.md",
    ),
}
_MARKER_FILES = {
    WANDB: re.compile(r"(.+?)/(?:(?:files/)?wandb-(?:metadata|summary)\.json|run-\w+\.wandb)"),
    TRAINER: re.compile(
        r"(.+?)/(?:(?:checkpoint-\d+/)?trainer_state|(?:train|all)_results)\.json",
    ),
}
_WANDB_ID = re.compile(r"(?:offline-)?run-\d{8}_\d{6}-(.+)")
_CARD_LINE = re.compile(
    r"^- (num_devices|total_train_batch_size|gradient_accumulation_steps|learning_rate): (\S+)$"
    r"|^- (Pytorch) (\S+)$",
    re.M,
)
_METADATA_KEPT = {"startedAt", "os", "gpu", "gpu_count", "gpu_nvidia", "cudaVersion"}


def run_folders(folder: Folder) -> dict[str, str]:
    """The tracker that wrote each run folder, by the folder's path."""
    return {
        match[1]: kind
        for path in folder.files
        for kind, mark in _MARKER_FILES.items()
        if (match := mark.fullmatch(path))
    }


def read_documents(folder: Folder, path: str, kind: str) -> Documents:
    """The parsed files that a run needs of its folder, by path, without personal details."""
    files = (f"{path}{below}/{name}" for below in ("", "/files") for name in _FILES[kind])
    documents = {file: _document(folder, file) for file in files if file in folder.files}
    people = [name for d in documents.values() if isinstance(d, dict) for name in people_in(d)]
    try:
        return {file: scrub_document(_needed(file, d), people) for file, d in documents.items()}
    except RecursionError as error:
        raise BadFileError("nested too deeply to be read") from error


def document_text(document: Any) -> str:
    """A document as the text to file in the inbox. JSON is valid YAML, so it serves for both."""
    if isinstance(document, str):
        return document
    return re.sub(r'"\\u0002([^"]*)"', r"\1", json.dumps(document, indent=1)) + "\n"


def record_of(path: str, kind: str, documents: Documents) -> Record:
    by_name = {PurePosixPath(file).name: document for file, document in documents.items()}
    name = PurePosixPath(path).name
    return flatten(_wandb(name, by_name) if kind == WANDB else _trainer(name, by_name))


def _document(folder: Folder, file: str) -> Any:
    name = PurePosixPath(file).name
    limit = _MAX_STATE_BYTES if name == "trainer_state.json" else MAX_DOCUMENT_BYTES
    try:
        text = decode(folder.read(file, limit))
        if name.endswith(".md"):
            return "".join(f"{line[0]}\n" for line in _CARD_LINE.finditer(text.replace("\r", "")))
        document = _yaml(text) if name.endswith(".yaml") else parse_document(text)
        if not isinstance(document, dict):
            raise BadFileError("not an object of names and values")
    except BadFileError as error:
        raise BadFileError(f"{name}: {error}", error.line) from error
    return document


def _yaml(text: str) -> Any:
    try:
        # A few aliases can stand for billions of values.
        if sum(isinstance(e, yaml.AliasEvent) for e in yaml.parse(text, yaml.BaseLoader)) > 10:
            raise BadFileError("has more than the limit of 10 aliases")
        # This loader makes only text, so version 2.10 stays as it is.
        return yaml.load(text, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise BadFileError("not valid YAML") from error


def _needed(file: str, document: Any) -> Any:
    name = PurePosixPath(file).name
    if name == "wandb-metadata.json":
        return {key: value for key, value in document.items() if key in _METADATA_KEPT}
    if name == "config.yaml":
        return {key: value for key, value in document.items() if "wandb" not in key}
    return document


def _wandb(folder_name: str, documents: Documents) -> dict[str, object]:
    if "wandb-summary.json" not in documents:
        raise BadFileError(
            "has no wandb-summary.json, as with offline and unfinished runs;"
            " use `wandb sync`, and export the run table"
        )
    metadata = documents.get("wandb-metadata.json", {})
    kernel = re.match(r"Linux-(\d+\.\d+\.\d+(?:-\d+)?)", str(metadata.get("os")))
    run_id = _WANDB_ID.fullmatch(folder_name)
    config = documents.get("config.yaml", {})
    return {
        "run_id": run_id[1] if run_id else folder_name,
        "startedAt": metadata.get("startedAt"),
        "gpu_name": _accelerator(metadata),
        "gpus_per_node": metadata.get("gpu_count"),
        "cuda_supported": metadata.get("cudaVersion"),
        "kernel_version": kernel and kernel[1],
        "summary": documents["wandb-summary.json"],
        "config": {k: v.get("value", v) if isinstance(v, dict) else v for k, v in config.items()},
    }


def _accelerator(metadata: dict[str, Any]) -> str | None:
    """The accelerator's name, if there is just one. Some versions of W&B write a list as text."""
    names = set(str(metadata.get("gpu") or "").strip("[]").split(", "))
    return names.pop() if len(names) == 1 else None


def _trainer(folder_name: str, documents: Documents) -> dict[str, object]:
    state, config = documents.get("trainer_state.json", {}), documents.get("config.json", {})
    history = state.get("log_history")
    figures: dict[str, object] = {}
    for logged in history if isinstance(history, list) else []:
        figures |= logged if isinstance(logged, dict) else {}
    figures |= documents.get("train_results.json", {}) | documents.get("all_results.json", {})
    if "train_runtime" not in figures:
        raise BadFileError("has no train_runtime; call trainer.save_state() after training")
    card = {m[1] or m[3]: m[2] or m[4] for m in _CARD_LINE.finditer(documents.get("README.md", ""))}
    return {
        "run_id": folder_name,
        "model_name_or_path": config.get("_name_or_path"),
        "model_type": config.get("model_type"),
        "framework": "pytorch",
        "transformers_version": config.get("transformers_version"),
        "epochs": figures.pop("epoch", None),
        "global_step": state.get("global_step"),
        "per_device_batch_size": state.get("train_batch_size"),
        # Not train_loss, which is the mean over the whole run.
        "mean_training_loss": figures.pop("train_loss", None),
        **card,
        **figures,
    }


def expand_wandb_export(sheet: Sheet) -> Sheet:
    """Spreads the summary and config of W&B's API export, a Python dict each, over columns."""
    if not {"summary", "config"} <= set(sheet.header):
        return sheet
    return sheet_of_records(_expanded(sheet))


def _expanded(sheet: Sheet) -> Iterator[tuple[int | None, Record]]:
    for line, *cells in zip(sheet.lines, *(c.to_pylist() for c in sheet.columns), strict=True):
        row = dict(zip(sheet.header, cells, strict=True))
        yield line, flatten(row | {name: _literal(row[name]) for name in ("summary", "config")})


def _literal(text: str | None) -> Any:
    if not text or not text.startswith("{"):
        return text
    try:
        return parse_document(text)
    except BadFileError:
        try:
            return ast.literal_eval(re.sub(r"(?<=[ \[])-?(?:nan|inf)(?=[,}\]])", "None", text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return text
