"""Fits every specification to every outcome, per workload and pooled, for each source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from trainrank.models.regression.design import (
    Columns,
    Design,
    as_columns,
    build_design,
    take,
    term_name,
)
from trainrank.models.regression.diagnostics import diagnose
from trainrank.models.regression.effects import joint_findings, term_findings, with_verdicts
from trainrank.models.regression.inference import infer
from trainrank.models.regression.pairs import Pair, check_pairs, find_pairs
from trainrank.models.regression.terms import OUTCOMES, OWN_SETTINGS, Specification
from trainrank.rows import Values
from trainrank.schemas.regressions import REGRESSION_TABLES
from trainrank.validation import as_table

POOLED = "pooled"
_NO_TERMS = Specification("", ())

RowsByTable = dict[str, list[Values]]


@dataclass(frozen=True)
class Question:
    """What one regression explains. `workload` is None for all of the source's together."""

    source: str
    workload: str | None
    outcome: str


def fit_regressions(
    observations: pd.DataFrame,
    specifications: Sequence[Specification],
    only: Question | None = None,
) -> dict[str, pd.DataFrame]:
    """Fits the regression tables to observations that have a column for every term."""
    rows = regression_rows(observations, specifications, only)
    return {str(s.name): as_table(s, rows[str(s.name)]) for s in REGRESSION_TABLES}


def regression_rows(
    observations: pd.DataFrame,
    specifications: Sequence[Specification],
    only: Question | None = None,
) -> RowsByTable:
    """The rows of the regression tables, not yet typed or sorted."""
    tables: RowsByTable = defaultdict(list)
    with threadpool_limits(1):
        for question, rows in _questions(as_columns(observations)):
            if only in (None, question):
                for name, found in _answer(question, rows, specifications):
                    tables[name] += found
    return tables


def _questions(rows: Columns) -> Iterator[tuple[Question, Columns]]:
    for source in np.unique(rows["source"]):
        pooled = take(rows, rows["source"] == source)
        # Even for an outcome without values, so that the tables say why an outcome has no model.
        yield from ((Question(source, None, outcome), pooled) for outcome in OUTCOMES)
        workloads = pd.Series(pooled["workload"])
        for workload, places in workloads.groupby(workloads).indices.items():
            own = take(pooled, np.asarray(places))
            for outcome in OUTCOMES:
                is_overshoot = (own["to_target"] == 1) & (outcome == "final_loss")
                if (np.isfinite(own[outcome]) & ~is_overshoot).any():
                    yield Question(source, str(workload), outcome), own


def _answer(
    question: Question, rows: Columns, specifications: Sequence[Specification]
) -> Iterator[tuple[str, list[Values]]]:
    is_experiment = question.source == "inhouse"
    measured = build_design(rows, question.outcome, _NO_TERMS)
    pairs = find_pairs(measured, is_experiment=is_experiment)
    scope = POOLED if question.workload is None else f"workload:{question.workload}"
    for specification in specifications:
        extras = dict.fromkeys([*specification.extras, *_settings(question)])
        design = build_design(rows, question.outcome, replace(specification, extras=(*extras,)))
        model_id = f"{question.source}/{question.outcome}/{specification.name}/{scope}"
        tables = _fit(question, design, pairs)
        tables["regression_summaries"][0]["specification"] = specification.name
        shared = {"model_id": model_id, "source": question.source, "from_source": question.source}
        for name, found in tables.items():
            yield name, [row | shared for row in found]


def _settings(question: Question) -> tuple[str, ...]:
    if question.source == "inhouse":
        return OWN_SETTINGS
    # For speed, the batch size is a way to use the hardware, and holding it equal would hide that.
    return ("global_batch_size",) if question.outcome == "samples_to_target" else ()


def _fit(question: Question, design: Design, pairs: list[Pair]) -> RowsByTable:
    outcome, summary = OUTCOMES[question.outcome], _summary(question, design)
    if not len(design.outcome):
        terms = with_verdicts(term_findings(design, None), "term", outcome)
        return {"regression_summaries": [summary], "regression_coefficients": _numbered(terms)}
    inference = infer(design, is_experiment=question.source == "inhouse")
    order = {regressor.name: place for place, regressor in enumerate(design.regressors)}
    found = sorted(term_findings(design, inference), key=lambda f: order.get(f.name, len(order)))
    terms, diagnosis = with_verdicts(found, "term", outcome), diagnose(design, inference.across)
    identified = {finding.name for finding in found if finding.estimate}
    checked, warnings = check_pairs(pairs, design, inference.across, identified)
    for term, finding in zip(terms, found, strict=True):
        term["warning"] = warnings.get(finding.name)
        term["variance_share"] = finding.estimate and diagnosis.variance_shares.get(finding.name)
    fitted = [r.name for r in design.regressors if r.name not in inference.dropped]
    summary["formula"] = _formula(question, fitted)
    return {
        "regression_summaries": [summary | diagnosis.summary],
        "regression_coefficients": _numbered(terms),
        "regression_joint_effects": with_verdicts(joint_findings(inference), "group", outcome),
        "regression_influences": diagnosis.influential,
        "matched_pairs": checked,
    }


def _numbered(terms: list[Values]) -> list[Values]:
    return [term | {"position": position} for position, term in enumerate(terms, start=1)]


def _formula(question: Question, terms: list[str]) -> str:
    controls = "workload * " * (question.workload is None) + "log(accelerator_count)"
    return f"log({question.outcome}) ~ {' + '.join([controls, *terms])}"


def _summary(question: Question, design: Design) -> Values:
    reasons = [f"{count:,} {reason}" for reason, count in design.left_out.items()]
    return {
        "workload": question.workload or POOLED,
        "is_pooled": question.workload is None,
        "outcome": question.outcome,
        "formula": _formula(question, [term_name(term, design.rows) for term in design.refused]),
        "observations": len(design.outcome),
        "chips": len(set(design.rows["chip"])),
        "rows_left_out": sum(design.left_out.values()),
        "left_out": "; ".join(reasons) or None,
    }
