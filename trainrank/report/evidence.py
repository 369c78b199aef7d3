"""The sections on what the models support, how well they predict, and the state of the data."""

from trainrank.models.regression.terms import OUTCOMES, short_change
from trainrank.report.blocks import (
    MOST_VIEWS,
    Block,
    Chart,
    Command,
    Section,
    Table,
    source_url,
)
from trainrank.report.phrases import MODEL_TITLES
from trainrank.rounds import round_order
from trainrank.rows import Row, grouped
from trainrank.text import change, configuration, counted, figure, interval
from trainrank.warehouse.publications import Publication

_TERMS = """
    select terms.*, source, workload, is_pooled, outcome, specification, observations, chips
    from regression_coefficients as terms inner join regression_summaries using (model_id)
    where outcome != 'time_to_train' or source = 'inhouse'
    qualify count(estimate) over (partition by source, workload, is_pooled, outcome) > 0
    order by
        not is_pooled, outcome != 'throughput', source desc, workload, outcome,
        specification = 'best_supported' desc, specification, position
"""
_PAIRS = "from matched_pairs where model_id = $id order by matches desc, accelerator limit 6"
_BACKTEST = (
    "from backtest where workload = 'pooled' and round is null order by test, model, situation desc"
)
_TRIALS = """
    select trials.*, results.path
    from backtest_predictions as trials inner join results using (result_id)
    where test = 'forward' and trials.round in (select round from backtest)
    order by situation desc, hash(result_id) limit 1500
"""
_SITUATIONS = {
    "seen_chip": "chip seen on the workload",
    "new_chip": "new chip",
    "other_chip": "new workload, other chip",
    "other_count": "new workload, other count",
    "other_chip_and_count": "new workload, other chip and count",
}
_ROUNDS = f"from rounds order by {round_order('round')}"
_MOST_LISTED = 15


def coefficients_section(publication: Publication) -> Section:
    questions = grouped(publication.rows(_TERMS), "source", "workload", "is_pooled", "outcome")
    views = {}
    for (source, workload, is_pooled, outcome), terms in list(questions.items())[:MOST_VIEWS]:
        scope = "MLPerf" if source == "mlperf" else "in-house"
        name = f"All {scope} workloads" if is_pooled else f"{workload} ({scope})"
        models = grouped(terms, "model_id").values()
        views[f"{name}: {OUTCOMES[outcome]}"] = [
            *(block for model in models for block in _model(model)),
            *_pairs(publication.rows(_PAIRS, {"id": terms[0]["model_id"]})),
        ]
    lacking: list[Block] = [
        "No trait can be estimated yet. That takes five chips, or runs that vary a trait on one:",
        Command("trainrank explain"),
    ]
    return Section("traits", "What each trait is worth", views, "Model", [] if views else lacking)


def _model(terms: list[Row]) -> list[Block]:
    first = terms[0]
    size = f"{counted(first['observations'], 'row')} on {counted(first['chips'], 'chip')}"
    title = f"{MODEL_TITLES[first['specification']]}, from {size}"
    points = [
        {
            "label": short_change(term["change"]),
            "kind": term["verdict"],
            **{
                end: max(1 + term[f"effect{s}"], 1e-6)
                for end, s in (("value", ""), ("low", "_low"), ("high", "_high"))
            },
            "tip": {
                "title": term["in_words"],
                "Verdict": f"{term['verdict']}: {term['reason']}",
                **({"Warning": term["warning"]} if term["warning"] else {}),
            },
        }
        for term in terms
        if term["effect"] is not None
    ]
    unknown = [f"{t['term']} ({t['reason']})" for t in terms if t["verdict"] == "not_identified"]
    supported = [term["in_words"] for term in terms if term["verdict"] == "supported"]
    found = f"Supported: {'; '.join(supported)}." if supported else "No term is supported."
    sentence = f"{title}: associations at equal scale, with 95% intervals cut at the edges. {found}"
    lacks = f"Not identified: {'; '.join(unknown)}."
    if not points:
        return [f"{title}. {lacks}"]
    return [Chart("coefficients", sentence, points), *([lacks] if unknown else [])]


def _pairs(pairs: list[Row]) -> list[Block]:
    rows = [
        {
            "Like chips": f"{pair['base_accelerator']} → {pair['accelerator']}",
            "Matched": change(pair["effect"]),
            "95% interval": interval(pair, "effect"),
            "Comparisons": str(pair["matches"]),
            "First model": "" if pair["model_effect"] is None else change(pair["model_effect"]),
            "": "disagrees" if pair["disagrees"] else "",
        }
        for pair in pairs
    ]
    note = "Like chips compared directly are the better evidence:"
    return [note, Table(rows, ("Like chips", ""))] if rows else []


def backtest_section(publication: Publication) -> Section:
    title, trials = "How well it predicts", publication.rows(_TRIALS)
    if not trials:
        lacking = "A backtest needs a workload with results in two rounds, the later after 3.1."
        return Section("backtest", title, always=[lacking, Command("trainrank run")])
    points = [
        {
            "minutes": trial["actual_minutes"],
            "ratio": trial["predicted_minutes"] / trial["actual_minutes"],
            "kind": _SITUATIONS[trial["situation"]],
            "url": source_url(trial),
            "tip": {
                "title": f"{trial['workload']}, {configuration(trial)}, round {trial['round']}",
                "Measured minutes": figure(trial["actual_minutes"]),
                "Predicted": f"{figure(trial['predicted_minutes'])}"
                f" ({figure(trial['minutes_low'])} to {figure(trial['minutes_high'])})",
            },
        }
        for trial in trials
    ]
    rows = [
        {
            "Predicting": _SITUATIONS[row["situation"]],
            "Results": f"{row['predictions']:,}",
            "Median error": f"{row['median_error']:.1%}",
            "90th percentile": f"{row['p90_error']:.0%}",
            "Baseline's": f"{row['baseline_median_error']:.1%} / {row['baseline_p90_error']:.0%}",
            "In the 90% interval": f"{row['coverage']:.0%}",
        }
        for row in publication.rows(_BACKTEST)
        if row["test"] == "forward" or row["model"] == "throughput"
    ]
    sentence = (
        "Each result as predicted from earlier rounds alone; on the line, the prediction was exact."
        " The baseline scales the nearest result by count and peak TFLOPS."
    )
    return Section(
        "backtest",
        title,
        always=[Chart("backtest", sentence, points), Table(rows, ("Predicting",))],
    )


def quality_section(publication: Publication) -> Section:
    checks, rounds = publication.manifest["checks"], publication.rows(_ROUNDS)
    passed = sum(check["outcome"] == "passed" for check in checks)
    accepted = "".join(
        f" Accepted: {c['name']}: {c['detail']}." for c in checks if c["outcome"] == "accepted"
    )
    blocks: list[Block] = [
        f"This publication passed {passed} of {len(checks)} expectations.{accepted}"
    ]
    if rounds:
        bars = [
            {
                "round": row["round"],
                "results": row["result_count"],
                "tip": {
                    "title": f"Round {row['round']}",
                    "Results": row["result_count"],
                    "In quarantine": row["quarantine_count"],
                    "Read from": f"{row['origin']}, {row['revision'][:19]}",
                },
            }
            for row in rounds
        ]
        blocks.append(Chart("rounds", "The results that each MLPerf Training round gave.", bars))
    for noun, table, columns in (
        (
            "In quarantine",
            "quarantine",
            'concat_ws(\', line \', file, line) as "File", reason as "Reason"',
        ),
        ("Not in the catalog", "unknown_names", 'kind as "Kind", name as "Name"'),
        ("Warnings", "warnings", 'workload as "Workload", warning as "Warning"'),
    ):
        total = publication.manifest["files"][f"{table}.arrow"]["rows"]
        rows = publication.rows(f"select {columns} from {table} limit {_MOST_LISTED}")
        more = f" The first {len(rows)}; the table {table} has all." * (total > len(rows))
        blocks += [f"{noun}: {total:,}.{more}", *([Table(rows, tuple(rows[0]))] if rows else [])]
    return Section("quality", "Data quality", always=blocks)
