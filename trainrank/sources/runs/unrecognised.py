"""Says what a file looks like when no reader recognises it."""

import re
from dataclasses import dataclass
from pathlib import Path

from trainrank.decoding import preview
from trainrank.parsing.grid import IsHeading
from trainrank.parsing.sheet import Contents
from trainrank.sources.runs.advice import some

_HEAD_BYTES = 2**20
# Any log may have a line of a few words such as "model", "gpu" and "time".
_KNOWN_BY_CHANCE = 3
_FRAMEWORKS = "Megatron, NeMo, torchtitan, MaxText or nanotron"
_AS_TABLE = "put its speed in a table with a model, a GPU and a count"
# What the file looks like, by a pattern in its first megabyte. An earlier one wins.
_LOOKS = {
    "a Git LFS pointer; fetch the file with git lfs pull": r"\Aversion https://git-lfs",
    "a TensorBoard event file whose start is damaged": r"brain\.Event:\d",
    "a web page; save its table as CSV or xlsx": r"(?i)\A\s*<(?:!doctype html|html)",
    "XML; save it as CSV or xlsx": r"\A\s*<\?xml",
    "a program or a job script": r"\A#!/|^#SBATCH |^(?:import \w+|from [\w.]+ import .+)$",
    f"the console log of a training job, but not of {_FRAMEWORKS}; {_AS_TABLE}": (
        r"(?i)(?:iter(?:ation)?|step)[:= ]+\d.{0,400}loss|train_step_timing|\{'loss': "
    ),
    "the output of nvidia-smi; log with --query-gpu and --format=csv, or give nvidia-smi -q": (
        r"^\| NVIDIA-SMI "
    ),
    "a list of Slurm jobs without a header": r"\A\d+[_\d]*\|.{0,200}\|(?:COMPLETED|FAILED|RUNNING)",
    "a model's config.json, which describes a model and not a run": (
        r'"(?:architectures|num_hidden_layers)"\s*:'
    ),
}


@dataclass(frozen=True)
class Shape:
    """How a file reads as a table. It is regular if most lines fit its columns; clean, if all."""

    header: list[str]
    known_headings: int
    is_regular: bool
    is_clean: bool


def shape_of(tables: Contents, is_heading: IsHeading) -> Shape | None:
    if not tables.sheets:
        return None
    header = max((sheet.header for sheet in tables.sheets), key=lambda h: sum(map(is_heading, h)))
    rows = sum(len(sheet.lines) for sheet in tables.sheets)
    is_regular = sum(map(bool, header)) > 1 and len(tables.rejected) <= rows
    return Shape(header, sum(map(is_heading, header)), is_regular, not tables.rejected)


def look_of(path: Path, shape: Shape | None) -> str | None:
    """What a file that gave no run looks like; None if it is a table of runs with faults."""
    if shape and shape.is_clean and shape.known_headings > _KNOWN_BY_CHANCE:
        return None
    with path.open("rb") as file:
        text = preview(file.read(_HEAD_BYTES)).replace("\r", "")
    look = next((look for look, sign in _LOOKS.items() if re.search(sign, text, re.M)), None)
    if look is None and shape and shape.known_headings < (1 if shape.is_regular else 2):
        look = _table(shape.header) if shape.is_regular else "plain text, and not a table"
    return look and f"no reader recognises it. It looks like {look}"


def _table(header: list[str]) -> str:
    if any(re.fullmatch(r"\W?[\d.,]+", name) for name in header):
        return "a table without a header; add a first line that names its columns"
    return (
        f"a table, but none of its headings is known: {some([name[:40] for name in header])}."
        " If its rows are runs, name its columns, as in --map seconds=COLUMN"
        " --set accelerator=8xH100"
    )
