"""Reads an entry's load tests into validated rows, with the hardware that --set gives them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pandas as pd

from trainrank.catalog.precisions import named_precision, released_precision, without_precision
from trainrank.decoding import decode
from trainrank.errors import BadFileError
from trainrank.parsing.entry import Entry
from trainrank.parsing.options import Options
from trainrank.parsing.words import split_count
from trainrank.rows import Values
from trainrank.schemas.serving import STATED_LOAD_TESTS
from trainrank.sources.batch import reason_of
from trainrank.sources.load_tests.tools import read_tests
from trainrank.text import counted, listed, storable
from trainrank.validation import records, screen

MAX_BYTES = 256 * 2**20
_LARGEST_USUAL_REPLICA = 8
_FIELDS = ("accelerator", "accelerator_count", "tensor_parallel", "precision", "base_model")
_EXAMPLES = {
    "stated_accelerator": "accelerator=H100",
    "accelerator_count": "accelerator_count=8",
    "stated_model": "base_model=llama-3.1-70b",
}
# What aiperf writes beside its result.
_SIDE_FILE = re.compile(r"profile_export.*|inputs\.json|(?:gpu_telemetry|server_metrics)_export.*")


@dataclass
class LoadTests:
    """Rows of stated_load_tests, and what was assumed of them."""

    rows: list[Values] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_side_file(path: str, tests: Mapping[str, str], folders: set[str]) -> bool:
    """Whether a file only repeats or details a load test beside it. `folders` hold the tests."""
    file = PurePosixPath(path)
    is_twin = str(file.with_suffix(".json")) in tests if file.suffix == ".csv" else False
    return is_twin or (str(file.parent) in folders and bool(_SIDE_FILE.fullmatch(file.name)))


def read_load_tests(entry: Entry, tools: Mapping[str, str], options: Options) -> LoadTests:
    """`tools` has the tool of each file, by its path. What is refused is among its rejections."""
    stated: list[Values] = []
    for path, tool in tools.items():
        with entry.guarding(path):
            if not (tests := read_tests(decode(entry.read(path, MAX_BYTES)), tool)):
                raise BadFileError(f"a file of {tool} without a result")
            origin = {"file": storable(path), "tool": tool}
            stated += [
                _completed(test, options.values) | origin | {"place": place}
                for place, test in enumerate(tests, 1)
            ]
    if not stated:
        return LoadTests()
    rows, problems = screen(STATED_LOAD_TESTS, pd.DataFrame(stated, dtype=object))
    for problem in problems:
        row = stated[int(str(problem.row))]
        which = "" if row["place"] == 1 else f"test {row['place']}: "
        entry.reject(str(row["file"]), which + reason_of(problem))
    kept = records(rows)
    return LoadTests(kept, list(dict.fromkeys(_notes(kept, options))))


def _completed(test: Values, given: Mapping[str, str]) -> Values:
    # The name alone: a server's path to its weights means nothing here.
    named = test.get("stated_model")
    named = named.rstrip("/").rpartition("/")[2] if isinstance(named, str) else ""
    model = given.get("base_model") or without_precision(named)
    accelerator, in_name = split_count(given.get("accelerator", ""))
    count = given.get("accelerator_count") or in_name or given.get("tensor_parallel")
    precision = given.get("precision") or named_precision(named) or released_precision(model)
    row = test | {
        "stated_model": model or None,
        "stated_accelerator": accelerator or test.get("stated_accelerator"),
        "accelerator_count": count,
        "tensor_parallel": given.get("tensor_parallel") or count,
        "precision": named_precision(precision) or precision,
    }
    if lacking := [f"--set {example}" for name, example in _EXAMPLES.items() if not row[name]]:
        raise BadFileError(
            f"a load test that does not say what it ran on; add as in {' '.join(lacking)}"
        )
    _require_whole_replicas(str(count), given.get("tensor_parallel"))
    return row


def _require_whole_replicas(count: str, ways: str | None) -> None:
    """Values that are no whole numbers are left to the schema."""
    if not re.fullmatch(r"[1-9]\d{0,6} [1-9]\d{0,6}", f"{count} {ways or 1}"):
        return
    if ways is None and int(count) > _LARGEST_USUAL_REPLICA:
        raise BadFileError(f"say how many of the {count} hold one copy: --set tensor_parallel=8")
    if int(count) % int(ways or 1):
        raise BadFileError(f"tensor_parallel is {ways}, which does not divide {count} accelerators")


def _notes(rows: list[Values], options: Options) -> Iterator[str]:
    given = options.values
    for row in rows:
        if "tensor_parallel" not in given and row["accelerator_count"] != 1:
            yield (
                f"Taken as one copy of the model on all {row['accelerator_count']} accelerators."
                " For several copies, give the size of one: --set tensor_parallel=N"
            )
        if "precision" not in given:
            taken = f"{row['stated_model']} is taken to run in {row['precision']}"
            yield f"{taken}; --set precision changes that."
    if failing := sum(bool(row["failed_count"]) for row in rows):
        yield f"Some requests failed in {counted(failing, 'load test')}; the others are counted."
    if rows and (unused := sorted({*given, *options.columns} - {*_FIELDS})):
        yield f"Load tests have no {listed(unused, 'or')}; their fields are {listed(_FIELDS)}."
