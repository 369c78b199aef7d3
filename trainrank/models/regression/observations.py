"""Joins the observations of the regressions to the columns that their terms name."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from trainrank.models.regression.pairs import PAIR_COLUMNS
from trainrank.models.regression.terms import MEASUREMENTS, OWN_SETTINGS, Specification

_ALWAYS = ("to_target", "vendor", *PAIR_COLUMNS, *OWN_SETTINGS)
# Prefixes of the columns that cannot be terms.
_INTERNAL = ("job_", "kj_", "relative_error", "spread", "scope", "measure", "result_id", "refiled")


def known_columns(observations: pd.DataFrame, results: pd.DataFrame) -> list[str]:
    """The names that a term may have: columns of results, and others that in-house files had."""
    kept = sorted({name for other in observations.other.dropna() for name in json.loads(other)})
    return list(dict.fromkeys([*_result_columns(results), *kept]))


def with_terms(
    observations: pd.DataFrame, results: pd.DataFrame, specifications: Iterable[Specification]
) -> pd.DataFrame:
    """The observations with a column for each term. One that names no column has no values."""
    named = (name for one in specifications for name in (*one.columns, *one.extras))
    wanted = [name for name in dict.fromkeys([*_ALWAYS, *named]) if name not in observations]
    declared = [name for name in _result_columns(results) if name in wanted]
    rows = observations.merge(results[["result_id", *declared]], on="result_id")
    others = rows.pop("other")
    for name in [name for name in wanted if name not in declared]:
        rows[name] = _extra_column(others, name)
    return rows


def _result_columns(results: pd.DataFrame) -> list[str]:
    return [n for n in results.columns if n not in MEASUREMENTS and not n.startswith(_INTERNAL)]


def _extra_column(others: "pd.Series[Any]", name: str) -> "pd.Series[float] | pd.Series[str]":
    """A column that only in-house files had; as numbers, if all its values are."""
    values = others.astype(object).map(
        lambda other: json.loads(other).get(name), na_action="ignore"
    )
    texts = values.astype("string")
    numbers = pd.to_numeric(texts, errors="coerce")
    return numbers if numbers.count() == texts.count() else texts
