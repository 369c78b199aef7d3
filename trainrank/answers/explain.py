"""What each hardware trait is worth: finds the published regressions, or fits typed terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trainrank.answers import explain_notes
from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.options import Several, texts
from trainrank.answers.reader import Reader, question
from trainrank.answers.regressions import (
    Influence,
    JointEffect,
    MatchedPair,
    Observation,
    Regression,
    Term,
)
from trainrank.answers.workloads import Workload, find_workload
from trainrank.errors import UserError, near_matches
from trainrank.models.regression.terms import OUTCOMES
from trainrank.rows import field_names
from trainrank.text import listed

_SYNONYMS = {
    **dict.fromkeys(["samples_per_second", "tokens_per_second", "speed"], "throughput"),
    **dict.fromkeys(["time", "minutes"], "time_to_train"),
    "samples": "samples_to_target",
    "loss": "final_loss",
}
_NO_LOSS = (
    "Final loss is not modelled here: these runs stop on reaching a target quality, so their last"
    " loss only shows by how much they overshot it. Samples to target tells how well they converge."
)
_STATISTICS = (
    "Each p-value is corrected for its model's number of tests. With a variance inflation above 5,"
    " a term is hard to tell from the others. A share is of what hardware explains. Accelerators"
    " compared directly, at equal workload, count and round or settings, are the better evidence."
)
_UNCHECKED = (
    "An earlier version fitted these models, and did not check them for outliers or at equal"
    " compute. Refit them with: trainrank run"
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation(TypedAnswer[Term]):
    """The answer of `explain`: terms, their regressions, and the matched pairs that check them."""

    regressions: list[Regression]
    pairs: list[MatchedPair]
    # Each term once, from the model that is the best evidence on it.
    main_terms: list[Term]


@question
def explain(
    data: Reader,
    workload: str | None = None,
    *,
    outcome: str | None = None,
    terms: Several = None,
    source: str | None = None,
    details: bool = False,
) -> Explanation:
    """Tells which traits an outcome is associated with, on one workload or on all together."""
    name = find_workload(data, workload).workload if workload else None
    asked = outcome and _outcome(outcome)
    models = _of_source(data, data.rows(Regression, "regressions", workload=name), source, asked)
    if name is None and models[0].source == "inhouse":
        models = _of_only_workload(data) or models
    chosen = _available(data, models, asked)
    models = [model for model in models if model.outcome == chosen]
    steps = _next_steps(data, models[0], name)
    if typed := texts(terms):
        # Here, because fitting takes pandas and statsmodels.
        from trainrank.answers.own_terms import fit_own_terms

        fit_own_terms(data, models[0], typed)
        models = data.table(Regression, "regression_summaries")
    if models[0].outlier_count is None:
        data.warnings.append(_UNCHECKED)
    models, ids = _completed(data, models), [model.model_id for model in models]
    main_terms = explain_notes.main_terms(models)
    return Explanation(
        summary=explain_notes.summary(models[0], main_terms),
        records=[term for model in models for term in model.terms],
        columns=field_names(Term),
        findings=list(explain_notes.findings(models, main_terms)),
        diagnostics=list(_diagnostics(models, main_terms, details=details)),
        next_steps=steps,
        main_terms=main_terms,
        notices=data.notices if models[0].source == "mlperf" else (),
        regressions=models,
        pairs=sorted(
            data.table(MatchedPair, "matched_pairs", model_id=ids), key=lambda p: -p.matches
        ),
    )


def _outcome(typed: str) -> str:
    word = typed.lower().replace("-", "_").replace(" ", "_")
    word = _SYNONYMS.get(word, word)
    if word not in OUTCOMES:
        raise UserError(f'There is no outcome "{typed}". {near_matches(word, OUTCOMES)}')
    return word


def _of_source(
    data: Reader, models: list[Regression], typed: str | None, outcome: str | None
) -> list[Regression]:
    """One source's regressions: by default MLPerf's, unless only own runs have the outcome."""
    sources = list(dict.fromkeys(model.source for model in models))
    if not sources:
        raise UserError("There is no closed-division result or in-house run here to explain.")
    having = [model.source for model in models if model.outcome == outcome and model.observations]
    source = typed.lower().replace("-", "") if typed else [*having, *sources][0]
    if source not in sources:
        raise UserError(f'There is no source "{typed}" here. {near_matches(source, sources)}')
    return [model for model in models if model.source == source]


def _of_only_workload(data: Reader) -> list[Regression]:
    """The regressions of a team's one workload, which say more than "all workloads" would."""
    names = [row.workload for row in data.table(Workload, "workloads") if row.inhouse_count]
    models = data.rows(Regression, "regressions", workload=names[0]) if len(names) == 1 else []
    return [model for model in models if model.source == "inhouse"]


def _available(data: Reader, models: list[Regression], asked: str | None) -> str:
    first = models[0]
    known = [o for o in OUTCOMES if any(m.outcome == o and m.observations for m in models)]
    scope = {"source": first.source, "workload": None if first.is_pooled else first.workload}
    if asked == "final_loss" and asked not in known and data.column("stops_at_target", **scope):
        data.warnings.append(_NO_LOSS)
        asked = "samples_to_target"
    if asked and asked not in known:
        others = f" They have {listed(known)}." if known else ""
        raise UserError(f"These results have no {OUTCOMES[asked]} to explain.{others}")
    return asked or [*known, first.outcome][0]


def _completed(data: Reader, models: list[Regression]) -> list[Regression]:
    ids = [model.model_id for model in models]
    terms = data.rows(Term, "terms", ids=ids)
    joint = data.table(JointEffect, "regression_joint_effects", model_id=ids)
    influences = data.rows(Influence, "influences", ids=ids)
    # An older publication counts none, and has no such table.
    has_outliers = any(model.outlier_count for model in models)
    outliers = data.rows(Observation, "outliers", ids=ids) if has_outliers else []
    return [
        replace(
            model,
            terms=[row for row in terms if row.model_id == model.model_id],
            joint_effects=[row for row in joint if row.model_id == model.model_id],
            influences=[row for row in influences if row.model_id == model.model_id],
            outliers=[row for row in outliers if row.model_id == model.model_id],
        )
        for model in models
    ]


def _diagnostics(models: list[Regression], terms: list[Term], *, details: bool) -> Iterator[str]:
    opposed = explain_notes.disagreements(models, terms)
    yield from (text for term, text in opposed if not term.is_supported)
    for model in models:
        yield from (f"{model.title}. {text}" for text in model.findings(details=details))
    if any(term.estimate is not None for term in terms):
        yield _STATISTICS


def _next_steps(data: Reader, first: Regression, name: str | None) -> list[NextStep]:
    sources = {model.source for model in data.rows(Regression, "regressions", workload=name)}
    named = [name] if name else []
    if first.is_pooled:
        workloads = data.rows(Workload, "workloads")
        is_own = first.source == "inhouse"
        fitting = [w.workload for w in workloads if (w.inhouse_count if is_own else w.is_benchmark)]
        own = ("--source", "inhouse") * (is_own and len(sources) > 1)
        steps = [next_step("To look at one workload", "explain", w, *own) for w in fitting[:1]]
    else:
        steps = [next_step("To rank its hardware", "rank", first.workload)]
    if first.source == "mlperf" and "inhouse" in sources:
        steps.append(next_step("To use your own runs", "explain", *named, "--source", "inhouse"))
    return steps
