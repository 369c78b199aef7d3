"""Finds the run folders of W&B and of Hugging Face's Trainer, and opens their files."""

import json
import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

import yaml

from trainrank.decoding import decode
from trainrank.errors import BadFileError
from trainrank.files import MAX_DOCUMENT_BYTES
from trainrank.parsing.folder import Folder
from trainrank.parsing.json_records import parse_document
from trainrank.parsing.privacy import people_in, scrub_document
from trainrank.parsing.sheet import Record, flatten
from trainrank.sources.runs import trainer, wandb, wandb_offline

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
    WANDB: re.compile(
        r"(.+?)/(?:(?:files/)?wandb-(?:metadata|summary|digest)\.json|run-[^/]+\.wandb)"
    ),
    TRAINER: re.compile(
        r"(.+?)/(?:(?:checkpoint-\d+/)?trainer_state|(?:train|all)_results)\.json",
    ),
}


def run_folders(folder: Folder) -> dict[str, str]:
    """The tracker that wrote each run folder, by the folder's path."""
    return {
        match[1]: kind
        for path in folder.files
        for kind, mark in _MARKER_FILES.items()
        if (match := mark.fullmatch(path))
    }


def may_be_tracker_link(path: str) -> bool:
    """Whether trackers name a link so. Theirs break when a folder is copied, which is no fault."""
    return path.endswith((".log", "/latest-run"))


def read_documents(folder: Folder, path: str, kind: str) -> Documents:
    """The parsed files that a run needs of its folder, by path, without personal details."""
    files = (f"{path}{below}/{name}" for below in ("", "/files") for name in _FILES[kind])
    documents = {file: _document(folder, file) for file in files if file in folder.files}
    if kind == WANDB and not any(file.endswith("/wandb-summary.json") for file in documents):
        documents = _digest(folder, path, documents)
    people = [name for d in documents.values() if isinstance(d, dict) for name in people_in(d)]
    try:
        return {file: scrub_document(_needed(file, d), people) for file, d in documents.items()}
    except RecursionError as error:
        raise BadFileError("nested too deeply to be read") from error


def document_text(document: Any) -> str:
    """A document as the text to file in the inbox. JSON is valid YAML, so it serves for both."""
    if isinstance(document, str):
        return document
    # A parsed number is a text that starts with EXACT, and is written as a number again.
    return re.sub(r'"\\u0002([^"]*)"', r"\1", json.dumps(document, indent=1)) + "\n"


def record_of(
    path: str, kind: str, documents: Documents, mapped: Collection[str] = ()
) -> tuple[Record, list[str]]:
    """The folder's run, and notes on how it was read. `mapped` are the columns that --map names."""
    by_name = {PurePosixPath(file).name: document for file, document in documents.items()}
    if wandb_offline.DIGEST in by_name:
        return wandb_offline.record_of(by_name[wandb_offline.DIGEST], mapped)
    read = wandb.read_folder if kind == WANDB else trainer.read_folder
    fields, notes = read(PurePosixPath(path).name, by_name)
    return flatten(fields), notes


def _digest(folder: Folder, path: str, documents: Documents) -> Documents:
    """What stands for a folder without a summary: the digest of its .wandb file, or a filed one."""
    digest = f"{path}/{wandb_offline.DIGEST}"
    logs = (f"{path}/{file.name}" for file in sorted(folder.locate(path).glob("run-*.wandb")))
    if log := next((file for file in logs if file in folder.files), None):
        beside = (d for file, d in documents.items() if file.endswith("metadata.json"))
        return {digest: wandb_offline.digest_of(folder.locate(log), next(beside, {}))}
    return {digest: _document(folder, digest)} if digest in folder.files else {}


def _document(folder: Folder, file: str) -> Any:
    name = PurePosixPath(file).name
    is_long = name in ("trainer_state.json", wandb_offline.DIGEST)
    limit = _MAX_STATE_BYTES if is_long else MAX_DOCUMENT_BYTES
    try:
        text = decode(folder.read(file, limit))
        if name.endswith(".md"):
            return trainer.card_lines(text)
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
        return wandb.needed_metadata(document)
    if name == "config.yaml":
        return {key: value for key, value in document.items() if "wandb" not in key}
    return document
