"""Reads TOML files, hashes files, and writes them so that a crash leaves them whole."""

import glob
import hashlib
import json
import os
import tomllib
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

from trainrank.decoding import decode
from trainrank.errors import BadFileError, UserError

MAX_DOCUMENT_BYTES = 4 * 2**20


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise UserError(f"{path} is larger than {MAX_DOCUMENT_BYTES // 2**20} MB.")
        return tomllib.loads(decode(path.read_bytes()))
    except BadFileError as error:
        raise UserError(f"{path}, line {error.line}: {error}.") from error
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} cannot be read: {error}.") from error


def before_glob(pattern: Path) -> Path:
    """The path up to its first part with a wildcard."""
    return Path(*takewhile(lambda part: glob.escape(part) == part, pattern.parts))


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def hash_files(root: Path, files: Iterable[Path]) -> dict[str, str]:
    return {file.relative_to(root).as_posix(): hash_file(file) for file in sorted(files)}


def write_json(path: Path, value: object) -> None:
    write_whole(path, (json.dumps(value, indent=2) + "\n").encode())


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that readers see the old content or the new."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    flush(draft)
    draft.replace(path)


def flush(path: Path) -> None:
    """Force a file or folder to disk, so that a power cut cannot undo it after a rename."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
