"""Fits every specification to every outcome, per workload and pooled, for each source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from trainrank.models.columns import Columns
from trainrank.models.declaration import one_thread_per_fit
from trainrank.models.intervals import as_fraction
from trainrank.models.regression.design import (
    Design,
    Sample,
    build_design,
    sample_of,
    term_name,
    varied_host_link,
    with_compute,
)
from trainrank.models.regression.diagnostics import diagnose
from trainrank.models.regression.effects import joint_findings, term_findings
from trainrank.models.regression.inference import infer
from trainrank.models.regression.outliers import Outlier, find_outliers
from trainrank.models.regression.pairs import Pair, check_pairs, find_pairs
from trainrank.models.regression.separation import inseparable_terms
from trainrank.models.regression.terms import COMPUTE, OUTCOMES, OWN_SETTINGS, Specification
from trainrank.models.regression.verdicts import Refits, with_verdicts
from trainrank.rows import Values
from trainrank.schemas.catalog import HOST_LINK
from trainrank.schemas.regressions import REGRESSION_TABLES
from trainrank.validation import as_table

POOLED = "pooled"

RowsByTable = dict[str, list[Values]]


@dataclass(frozen=True)
class Question:
    """What one regression explains. `workload` is None for all of the source's together."""

    source: str
    workload: str | None
    outcome: str

    @property
    def is_experiment(self) -> bool:
        return self.source == "inhouse"


def fit_regressions(
    observations: pd.DataFrame,
    specifications: Sequence[Specification],
    only: Question | None = None,
    accelerators: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """Fits the regression tables to observations that have a column for every term."""
    with one_thread_per_fit():
        rows = regression_rows(observations, specifications, only, accelerators)
    return {str(s.name): as_table(s, rows[str(s.name)]) for s in REGRESSION_TABLES}


def regression_rows(
    observations: pd.DataFrame,
    specifications: Sequence[Specification],
    only: Question | None = None,
    accelerators: pd.DataFrame | None = None,
) -> RowsByTable:
    """The rows of the regression tables, not yet typed or sorted.

    A run that would separate two traits is chosen among `accelerators`, the catalog's table.
    """
    listed = pd.DataFrame() if accelerators is None else accelerators.sort_values("accelerator")
    catalog = Columns.of(listed)
    tables: RowsByTable = defaultdict(list)
    for question, rows in _questions(Columns.of(observations)):
        if only in (None, question):
            for name, found in _answer(question, rows, specifications, catalog):
                tables[name] += found
    return tables


def _questions(rows: Columns) -> Iterator[tuple[Question, Columns]]:
    for source, pooled in rows.groups("source"):
        # Even for an outcome without values, so that the tables say why an outcome has no model.
        yield from ((Question(source, None, outcome), pooled) for outcome in OUTCOMES)
        for workload, own in pooled.groups("workload"):
            for outcome in OUTCOMES:
                is_overshoot = (own["to_target"] == 1) & (outcome == "final_loss")
                if (own.known(outcome) & ~is_overshoot).any():
                    yield Question(source, workload, outcome), own


def _answer(
    question: Question, rows: Columns, specifications: Sequence[Specification], catalog: Columns
) -> Iterator[tuple[str, list[Values]]]:
    measured = sample_of(rows, question.outcome)
    pairs = find_pairs(measured, is_experiment=question.is_experiment)
    scope = POOLED if question.workload is None else f"workload:{question.workload}"
    for specification in specifications:
        extras = dict.fromkeys(
            [*specification.extras, *_settings(question, measured, specification)]
        )
        model_id = f"{question.source}/{question.outcome}/{specification.name}/{scope}"
        tables = _fit(question, measured, replace(specification, extras=(*extras,)), pairs, catalog)
        shared = {"model_id": model_id, "source": question.source, "from_source": question.source}
        for name, found in tables.items():
            yield name, [row | shared for row in found]


def _settings(
    question: Question, measured: Sample, specification: Specification
) -> tuple[str, ...]:
    if question.is_experiment:
        # Generation and bandwidth move as one, so adding either would blot out the one asked for.
        is_asked = HOST_LINK.keys() & specification.columns
        return (*OWN_SETTINGS, *(() if is_asked else varied_host_link(measured.rows)))
    # For speed, the batch size is a way to use the hardware, and holding it equal would hide that.
    return ("global_batch_size",) if question.outcome == "samples_to_target" else ()


def _fit(
    question: Question,
    measured: Sample,
    specification: Specification,
    pairs: list[Pair],
    catalog: Columns,
) -> RowsByTable:
    """Fits one regression without its gross outliers."""
    whole = build_design(measured, specification)
    outliers = find_outliers(whole, is_experiment=question.is_experiment)
    places = [outlier.place for outlier in outliers]
    design = build_design(measured, specification, places) if places else whole
    summary = _summary(question, design) | {
        "specification": specification.name,
        "outlier_count": len(outliers),
    }
    if not len(design.outcome):
        terms = with_verdicts(term_findings(design, None), "term", OUTCOMES[question.outcome])
        return {"regression_summaries": [summary], "regression_coefficients": _numbered(terms)}
    wider = with_compute(design)
    refits = Refits(
        with_compute=infer(wider, is_experiment=question.is_experiment) if wider else None,
        with_outliers=infer(whole, is_experiment=question.is_experiment) if places else None,
    )
    tables = _estimates(question, design, wider, refits, pairs, catalog)
    tables["regression_summaries"] = [summary | row for row in tables["regression_summaries"]]
    return tables | {"regression_outliers": [_outlier_row(whole, one) for one in outliers]}


def _estimates(
    question: Question,
    design: Design,
    wider: Design | None,
    refits: Refits,
    pairs: list[Pair],
    catalog: Columns,
) -> RowsByTable:
    outcome = OUTCOMES[question.outcome]
    inference = infer(design, is_experiment=question.is_experiment)
    found, joint = term_findings(design, inference), joint_findings(design, inference)
    terms = with_verdicts(found, "term", outcome, refits)
    diagnosis = diagnose(design, inference.across, found)
    identified = {finding.name for finding in found if finding.estimate}
    supported = {str(term["term"]) for term in terms if term["verdict"] == "supported"}
    checked, warnings = check_pairs(pairs, design, inference.across, identified)
    inseparable = inseparable_terms(wider or design, found, supported, catalog)
    for term, finding in zip(terms, found, strict=True):
        term |= inseparable.get(finding.name, {})
        unchecked = finding.name in supported and not finding.is_by_run and _without_compute(design)
        doubts = warnings.get(finding.name), unchecked, term.get("warning")
        term["warning"] = ". ".join(map(str, filter(None, doubts))) or None
        term["variance_share"] = finding.estimate and diagnosis.variance_shares.get(finding.name)
    fitted = [r.name for r in design.regressors if r.name not in inference.dropped]
    return {
        "regression_summaries": [diagnosis.summary | {"formula": _formula(question, fitted)}],
        "regression_coefficients": _numbered(terms),
        "regression_joint_effects": with_verdicts(joint, "group", outcome, refits),
        "regression_influences": diagnosis.influential,
        "matched_pairs": checked,
    }


def _without_compute(design: Design) -> str:
    """A warning if compute is known for too few accelerators to have been held equal, or ""."""
    rows = design.rows
    count, unknown = rows.count("chip"), rows.count("chip", among=~rows.known(COMPUTE))
    if design.has_compute or 2 * unknown <= count:
        return ""
    return f"It may stand in for compute, which is unknown for {unknown} of {count} accelerators"


def _outlier_row(design: Design, outlier: Outlier) -> Values:
    return design.ids(outlier.place) | {
        "residual": as_fraction(outlier.miss),
        "p_corrected": outlier.p_corrected,
    }


def _numbered(terms: list[Values]) -> list[Values]:
    return [term | {"position": position} for position, term in enumerate(terms, start=1)]


def _formula(question: Question, terms: list[str]) -> str:
    controls = "workload * " * (question.workload is None) + "log(accelerator_count)"
    return f"log({question.outcome}) ~ {' + '.join([controls, *terms])}"


def _summary(question: Question, design: Design) -> Values:
    reasons = [f"{count:,} {reason}" for reason, count in design.sample.left_out.items()]
    return {
        "workload": question.workload or POOLED,
        "is_pooled": question.workload is None,
        "outcome": question.outcome,
        "formula": _formula(question, [term_name(term, design.rows) for term in design.refused]),
        "observations": len(design.outcome),
        "chips": design.rows.count("chip"),
        "rows_left_out": sum(design.sample.left_out.values()),
        "left_out": "; ".join(reasons) or None,
    }
