"""Fills in the fields that follow from other fields, or from an environment file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from trainrank.catalog.spellings import is_same_accelerator, names_its_form
from trainrank.host import Environment
from trainrank.parsing.fields import FIELDS
from trainrank.parsing.words import split_count
from trainrank.schemas.columns import NUMBER, WHOLE
from trainrank.validation import LARGEST_EXACT_WHOLE

_DEGREES = ("tensor_parallel", "pipeline_parallel", "context_parallel")


class Filled(NamedTuple):
    """A field that gained values, where they came from, and for each row whether it gained one."""

    name: str
    source: str
    rows: "pd.Series[bool]"


FieldSources = Iterator[Filled]


def complete(rows: pd.DataFrame, environments: list[Environment]) -> list[Filled]:
    """Fills in derived fields in place, in each row from that row and the environments alone."""
    in_name = _count_in_name(rows)
    filled = [one for e in environments for one in _fill_from(rows, e, len(environments) == 1)]
    filled += [*_count(rows, in_name), *_speed(rows)]
    # The driver tells only the newest CUDA that it supports, so any other source comes first.
    filled += _fill(rows, "cuda_version", _get(rows, "cuda_supported"), "cuda_supported")
    return filled


def _get(rows: pd.DataFrame, name: str) -> "pd.Series[Any]":
    return rows[name] if name in rows else pd.Series(None, rows.index, FIELDS[name].kind.dtype)


def _fill(rows: pd.DataFrame, name: str, values: "pd.Series[Any]", source: str) -> FieldSources:
    # The first test is only for speed: most sources are absent from most tables.
    if values.count() and (gains := (before := _get(rows, name)).isna() & values.notna()).any():
        rows[name] = before.fillna(values)
        yield Filled(name, source, gains)


def _count_in_name(rows: pd.DataFrame) -> "pd.Series[Any]":
    names = _get(rows, "accelerator")
    parts = {name: split_count(name) for name in names.dropna().unique()}
    if parts:
        rows["accelerator"] = names.map({n: p[0] for n, p in parts.items()}).astype("string")
    return names.map({name: count for name, (_, count) in parts.items()}).astype("Int64")


def _fill_from(rows: pd.DataFrame, environment: Environment, is_only: bool) -> FieldSources:
    """Fills in the runs on the environment's accelerator, since a table may span many machines."""
    names, stated = _get(rows, "accelerator"), environment.get("accelerator")
    fitting = [n for n in names.dropna().unique() if not stated or is_same_accelerator(n, stated)]
    applies = names.isin(fitting) | (names.isna() & is_only)
    if stated and (vague := [name for name in fitting if not names_its_form(name)]):
        rows["accelerator"] = names.mask(names.isin(vague), stated)
    framework = _get(rows, "framework").fillna("pytorch")
    for name, text in environment.items():
        kind = FIELDS[name].kind
        value = float(text) if kind in (NUMBER, WHOLE) else text
        values = pd.Series(value, rows.index, dtype=kind.dtype).where(applies)
        if name == "framework_version":
            values = values.where(framework.str.contains("torch"))
        yield from _fill(rows, name, values, "the environment")


def _count(rows: pd.DataFrame, in_name: "pd.Series[Any]") -> FieldSources:
    nodes, per_node = _get(rows, "node_count"), _get(rows, "accelerators_per_node")
    degrees = _get(rows, "data_parallel").astype("Float64")
    for name in _DEGREES:
        degrees = degrees * _get(rows, name).fillna(1)
    for values, source in (
        # On several nodes, the 8 of 8xH100 may count one node or all of them.
        (in_name.where(nodes.fillna(1) == 1), "the accelerator's name"),
        (degrees, "the product of the parallel degrees"),
        (nodes.astype("Float64") * per_node, "nodes × accelerators per node"),
        (per_node.where(in_name.isna()), "one node; --set node_count=N for more"),
    ):
        counts = values.where(values.abs() < LARGEST_EXACT_WHOLE).astype("Int64")
        yield from _fill(rows, "accelerator_count", counts, source)


def _speed(rows: pd.DataFrame) -> FieldSources:
    if "ended_at" in rows:
        elapsed = (rows.ended_at - _get(rows, "started_at")).dt.total_seconds() / 60
        # Two dates without a time of day say nothing about how long it took.
        minutes = elapsed.where(rows.ended_at != rows.ended_at.dt.normalize()).astype("Float64")
        yield from _fill(rows, "minutes", minutes, "from start to end")
    for name in ("samples_per_second", "tokens_per_second"):
        total = _get(rows, f"{name}_per_accelerator") * _get(rows, "accelerator_count")
        yield from _fill(rows, name, total, "the rate per accelerator × their count")
        total = _get(rows, f"{name}_per_node") * _get(rows, "node_count")
        yield from _fill(rows, name, total, "the rate per node × their count")
    seconds = 60 * _get(rows, "minutes")
    for things in ("samples", "tokens"):
        rate = _get(rows, f"trained_{things}") / seconds.where(seconds > 0)
        yield from _fill(rows, f"{things}_per_second", rate, f"the {things} over the time")
    step_s = 60 * _get(rows, "step_minutes")
    if "step_time_s" in rows:
        has_rate = _get(rows, "samples_per_second").fillna(_get(rows, "tokens_per_second")).notna()
        step_s = step_s.fillna(rows.step_time_s.mask(has_rate))
    rate = _get(rows, "global_batch_size") / step_s.where(step_s > 0)
    yield from _fill(rows, "samples_per_second", rate, "the global batch over the step's time")
    tokens = rate * _get(rows, "sequence_length")
    yield from _fill(rows, "tokens_per_second", tokens, "that, times the sequence length")
