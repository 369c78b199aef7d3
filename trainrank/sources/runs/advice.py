"""What to tell a user whose table lacks a field, or holds a speed that was not taken."""

import re
from dataclasses import dataclass

import pyarrow.compute as pc

from trainrank.errors import BadFileError
from trainrank.parsing.column_values import Column
from trainrank.parsing.fields import PRICE_COLUMNS, SPEEDS
from trainrank.parsing.headings import recognise, words_of
from trainrank.parsing.sheet import EXACT, Sheet
from trainrank.schemas.inhouse import RATES_OF_EACH

NEEDED = {"workload": "NAME", "accelerator": "H100", "accelerator_count": "8"}
SPEED = "a measure of speed"
_NO_SPEED = (
    f"{SPEED} is missing: add --map seconds=COLUMN, or likewise minutes, hours, step_seconds,"
    " samples_per_second or tokens_per_second. For a rate of one GPU, these two end in"
    " _per_accelerator"
)
_NO_BATCH = "the time of a step needs its batch: add --set global_batch_size=N or --map it"
_NO_NODES = "a rate per node needs their count: add --set node_count=N or --map it"
_PER_NODE = ("samples_per_second_per_node", "tokens_per_second_per_node")
_INCOMPLETE = {"step_minutes": _NO_BATCH} | dict.fromkeys(_PER_NODE, _NO_NODES)
_MOST_NAMED = 20
_COUNTED = re.compile(r"(?:token|tok|sample|image|img|example)s")
_RATE_WORDS = {"s", "sec", "second", "throughput"}
_NOT_TRAINING = {"eval", "val", "valid", "validation", "test", "predict", "max", "min", "std"}


@dataclass(frozen=True)
class Requirements:
    """The fields that a successful run needs all of, and the speeds that it needs one of."""

    fields: tuple[str, ...]
    speeds: tuple[str, ...]


WHOLE_RUN = Requirements(tuple(NEEDED), SPEEDS)
# For a connection's run, whose accelerator and count another source may tell.
WITHOUT_HARDWARE = Requirements(("workload",), (*SPEEDS, *RATES_OF_EACH))


def refuse_if_lacking(
    known: set[str],
    columns: dict[str, Column],
    doubts: dict[str, str],
    unused: Sheet,
    needs: Requirements,
    *,
    any_succeeded: bool,
) -> None:
    """Refuses a sheet that lacks a needed field, in one message that names the options for it.

    `known` has the fields of its columns, and those that were derived for any of its rows.
    """
    other = unused.header
    advice = [
        doubts.get(name, f"{name} is missing: add --set {name}={example} or --map {name}=COLUMN")
        for name, example in NEEDED.items()
        if name in needs.fields and name not in known and (any_succeeded or name == "workload")
    ]
    # A rate of one accelerator lacks only their count, which has been asked for above.
    awaits_count = "accelerator_count" not in known and not known.isdisjoint(RATES_OF_EACH)
    if any_succeeded and known.isdisjoint(needs.speeds) and not awaits_count:
        advice += [doubts[name] for name in (*SPEEDS, "step_minutes") if name in doubts] or [
            next((_INCOMPLETE[name] for name in columns if name in _INCOMPLETE), _NO_SPEED)
        ]
        if "workload" not in known and len(names := _unknown_numbers(unused)) > 1:
            advice.append(
                "If each of several columns holds one workload's speed, name them together, as in"
                f' --map "samples_per_second={"+".join(names[:3])}"'
            )
    if advice and any((h := recognise(name)) and h.field.name in PRICE_COLUMNS for name in other):
        advice.append("If these are prices per hour, they belong in the home's prices/ folder")
    if advice:
        raise BadFileError(". ".join([*advice, *([f"Other columns: {some(other)}"] * bool(other))]))


def some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (", …" if len(names) > _MOST_NAMED else "")


def _unknown_numbers(sheet: Sheet) -> list[str]:
    return [
        name
        for name, cells in zip(sheet.header, sheet.columns, strict=True)
        if not recognise(name)
        and pc.any(pc.match_substring_regex(cells[:100], rf"^{EXACT}?[\d., ]+$")).as_py()
    ]


def speeds_not_taken(known: set[str], unused: Sheet) -> list[str]:
    """Notes on columns that could give a rate to runs that would else be compared by time alone."""
    if any(name in known for name in ("samples_per_second", "tokens_per_second")):
        return []
    notes = [f"No rate is taken: {_NO_NODES}."] if any(name in known for name in _PER_NODE) else []
    for name, cells in zip(unused.header, unused.columns, strict=True):
        words = set(words_of(name[:200]))
        things = next(filter(_COUNTED.fullmatch, sorted(words)), "")
        things = things and ("tokens" if things.startswith("tok") else "samples")
        if things and words & _RATE_WORDS and not words & _NOT_TRAINING:
            notes.append(
                f'"{name}" is not taken as a speed. If it is one, add --map'
                f' "{things}_per_second={name}", or {things}_per_second_per_accelerator.'
            )
        elif things and not words & _NOT_TRAINING and pc.count_distinct(cells).as_py() > 1:
            notes.append(
                f'The runs differ in "{name}", so their times may not compare. If it counts what'
                f' each trained on, add --map "trained_{things}={name}".'
            )
    return notes[:3]
