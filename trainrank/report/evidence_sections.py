"""The report's sections on what hardware traits are worth, and how well results are predicted."""

from trainrank.answers import explain_notes
from trainrank.answers.regressions import MatchedPair, Regression, Term
from trainrank.answers.report_contents import BacktestResult, ReportContents, TraitModels
from trainrank.report import cells
from trainrank.report.blocks import (
    Block,
    Cell,
    Chart,
    Command,
    Lead,
    Notes,
    Picker,
    Remainder,
    Row,
    Section,
    Table,
)
from trainrank.report.plan_section import accuracy
from trainrank.report.sentences import capitalized, finding, outcome
from trainrank.text import counted

_SITUATIONS = {
    "seen_chip": "an accelerator that had run the workload",
    "new_chip": "a new accelerator",
    "other_chip": "a new workload on another accelerator",
    "other_count": "a new workload on another count",
    "other_chip_and_count": "a new workload on another accelerator and count",
}
_VERDICTS = ("Supported", "Inconclusive")
# An effect of −100% has no place on a logarithmic axis.
_LEAST_MULTIPLE = 1e-6


def coefficients_section(report: ReportContents) -> Section:
    titles, views = {}, dict[tuple[str, ...], list[Block]]()
    for traits in report.traits:
        first = traits.regressions[0]
        key = f"{first.source}/{'' if first.is_pooled else first.workload + '/'}{first.outcome}"
        titles[key], views[key,] = outcome(first), _traits(traits)
    lacking: list[Block] = [
        "No trait can be estimated yet. That takes five accelerators, or runs that vary a trait.",
        Command("To see what is missing", "trainrank explain"),
    ]
    return Section(
        "traits",
        "Hardware",
        "What are memory, links and compute worth?",
        [Picker("outcome", "Outcome", titles)],
        views,
        Remainder(len(views), "outcomes", "trainrank explain WORKLOAD"),
        [] if views else lacking,
    )


def _traits(traits: TraitModels) -> list[Block]:
    models = traits.regressions
    terms = explain_notes.main_terms(models)
    estimated = [term for term in terms if term.effect is not None]
    heading = f"{capitalized(models[0].outcome_name)} (multiple, 95% range)"
    caption = "Each estimate with its 95% range. On the dashed line, a trait makes no difference."
    chart = Chart("multiples", heading, "Trait", caption, 1, _VERDICTS)
    return [
        Lead(explain_notes.summary(models[0], terms)),
        Table("Traits, the supported first", [_term(term, heading) for term in estimated], chart),
        Notes(list(map(finding, terms))),
        _pairs(traits.pairs),
        Notes(_limits(models, terms), "How these were estimated, and what is left out"),
    ]


def _term(term: Term, heading: str) -> Row:
    effects = (term.effect, term.effect_low, term.effect_high)
    multiples = (None if e is None else max(1 + e, _LEAST_MULTIPLE) for e in effects)
    verdict = _VERDICTS[not term.is_supported]
    return Row(
        {
            "Trait": capitalized(term.subject),
            heading: cells.multiple(*multiples),
            "How sure": capitalized(explain_notes.how_sure(term)),
            "Kinds of accelerator": cells.whole(term.chips),
            "Results": cells.whole(term.observations),
        },
        series=verdict,
    )


def _limits(models: list[Regression], terms: list[Term]) -> list[str]:
    notes = list(explain_notes.findings(models, terms))
    if others := sum(len(model.terms) for model in models) - len(terms):
        notes.append(
            f"This leaves out {counted(others, 'estimate')}: second ones of the same trait, and"
            " inconclusive ones of two traits together. trainrank explain --details has all."
        )
    if count := max(model.outlier_count or 0 for model in models):
        notes.append(f"Set aside: {counted(count, 'gross outlier')}, named by explain --details.")
    return notes


def _pairs(pairs: list[MatchedPair]) -> Table:
    rows = [
        {
            "From": pair.base_accelerator,
            "To": pair.accelerator,
            "Measured change (%, 95% range)": cells.percent_change(
                pair.effect, pair.effect_low, pair.effect_high
            ),
            "Comparisons": cells.whole(pair.matches),
            "Change that the traits imply (%)": cells.percent_change(pair.model_effect),
            "The two disagree": "yes" * bool(pair.disagrees),
        }
        for pair in pairs
    ]
    return Table("Similar accelerators compared directly: firmer evidence", list(map(Row, rows)))


def backtest_section(report: ReportContents) -> Section:
    blocks: list[Block] = [
        "A test of the predictions needs a benchmark with results in two rounds, one after 3.1.",
        Command("To fetch MLPerf's rounds", "trainrank run"),
    ]
    if report.trials and report.backtest:
        blocks = _backtest(report)
    return Section("accuracy", "Accuracy", "How well are results predicted?", always=blocks)


def _backtest(report: ReportContents) -> list[Block]:
    first, *others = (
        f"For {_SITUATIONS[row.situation]}, the prediction missed by {row.median_error:.0%} at the"
        f" median, against {row.baseline_median_error:.0%} for scaling the nearest result. Of"
        f" {counted(row.predictions, 'result')}, {row.coverage:.0%} fell within its 90% range."
        for row in report.backtest
    )
    trials = sorted(report.trials, key=lambda row: -_ratio(row))
    if trials[0].total > len(trials):
        others.append(
            f"These are {len(trials):,} of {trials[0].total:,} predictions; the table"
            " backtest_predictions has all."
        )
    caption = "On the dashed line, the prediction was exact. Above it, the result was faster."
    chart = Chart("front", "Measured minutes", "Predicted over measured", caption, 1)
    return [
        *(Lead(f"This is how the planner does. {one}") for one in accuracy(report.grid)),
        Lead(f"Each MLPerf result below was predicted from earlier rounds alone. {first}"),
        Table("Predictions, the most pessimistic first", list(map(_trial, trials)), chart),
        Notes(others),
        _errors_ahead(report),
    ]


def _ratio(trial: BacktestResult) -> float:
    return trial.predicted_minutes / trial.actual_minutes


def _trial(trial: BacktestResult) -> Row:
    return Row(
        {
            "Result": Cell(trial.configuration, trial.workload),
            "Measured minutes": cells.amount(trial.actual_minutes),
            "Predicted minutes (90% range)": cells.amount(
                trial.predicted_minutes, trial.minutes_low, trial.minutes_high
            ),
            "Predicted over measured": cells.multiple(_ratio(trial)),
            "Round": trial.round or "",
        },
        series=capitalized(_SITUATIONS[trial.situation]),
    )


def _errors_ahead(report: ReportContents) -> Table:
    rows = [
        {
            "Predicting": capitalized(_SITUATIONS[row.situation]),
            "Rounds ahead": cells.whole(row.rounds_ahead),
            "Software gain": "assumed" if row.is_gain_applied else "left out",
            "Results": cells.whole(row.predictions),
            "Median error (%)": cells.percent(row.median_error),
            "Nine in ten erred less than (%)": cells.percent(row.p90_error),
            "Within the 90% range (%)": cells.percent(row.coverage),
        }
        for row in report.backtest_ahead
    ]
    title = "What trainrank predict would have said some rounds before"
    return Table(title, list(map(Row, rows)), is_folded=True)
