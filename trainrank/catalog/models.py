"""Finds the architecture behind a model's name, its config.json or its size."""

import os
import re
from functools import cache
from pathlib import Path

from trainrank.catalog.architecture import Architecture
from trainrank.catalog.hugging_face import read_config
from trainrank.catalog.model_sizes import architecture_of_size
from trainrank.errors import UserError, near_matches
from trainrank.files import read_toml
from trainrank.text import printable

_CATALOG = Path(__file__).with_name("architectures.toml")
# Words and releases that leave the shape as it is. "v3" is neither: it names a DeepSeek.
_VARIANT = re.compile(r"^meta | (?:instruct|chat|base|hf|it|pt|thinking)\b")
_RELEASE = re.compile(r" v 0 \d$")


def listed_architectures() -> dict[str, Architecture]:
    """The catalog's architectures by name."""
    return _catalog()[0]


def find_architecture(typed: str, folder: Path | None = None) -> Architecture:
    """The architecture that a name, a path or a size stands for. Paths start at `folder`."""
    if file := config_file(typed, folder):
        return read_config(file)
    text = typed.strip()
    if found := _listed(text) or architecture_of_size(text):
        return found
    raise UserError(
        f"Unknown model '{printable(text)}'. "
        f"{near_matches(text.rpartition('/')[2], listed_architectures())} "
        "A path to a config.json, or a size such as 8B or 30B-A3B, also works."
    )


def config_file(typed: str, folder: Path | None = None) -> Path | None:
    """The config.json that the text names, by itself or by its folder; None if it is no path."""
    text = typed.strip()
    path = Path(text).expanduser() if text.startswith("~/") else Path(folder or "", text)
    # Unlike Path's, this one answers False for text that is too long to be a path.
    if text and os.path.exists(path):  # noqa: PTH110
        is_name = _listed(text) and "/" not in text and not _is_surely_path(text)
        return None if is_name else path / "config.json" if path.is_dir() else path
    if _is_surely_path(text):
        raise UserError(f"{printable(str(path))} does not exist.")
    return None


def is_alias(typed: str, model: Architecture) -> bool:
    """Whether the text names another model of the same shape, as llama-3.3-70b does."""
    return _listed(typed) == model and _spelling(typed) != _spelling(model.name)


def _listed(name: str) -> Architecture | None:
    spelling, known = _spelling(name), _catalog()[1]
    return known.get(spelling) or known.get(_RELEASE.sub("", spelling))


@cache
def _catalog() -> tuple[dict[str, Architecture], dict[str, Architecture]]:
    """The architectures by name, and by the spelling of each name and alias."""
    by_name: dict[str, Architecture] = {}
    by_spelling: dict[str, Architecture] = {}
    for entry in read_toml(_CATALOG)["architecture"]:
        names = [entry["name"], *entry.pop("aliases", [])]
        del entry["source"]
        by_name[entry["name"]] = architecture = Architecture(**entry)
        by_spelling |= {_spelling(name): architecture for name in names}
    return by_name, by_spelling


def _is_surely_path(text: str) -> bool:
    """Whether the text cannot be a name. One slash may still follow an organisation."""
    starts_as_path = re.match(r"[/~]|\.\.?(?:/|$)", text) is not None
    return starts_as_path or text.count("/") > 1 or text.lower().endswith((".json", "/"))


def _spelling(name: str) -> str:
    """A name as its words and numbers, kept apart so that 3.1-8b is neither 31-8b nor 3-18b."""
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", name.rpartition("/")[2].lower()))
    return _VARIANT.sub("", words)
