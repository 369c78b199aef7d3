"""A run's four Markdown summaries. They are read from the publication, without pandas."""

from collections.abc import Sequence
from typing import Any

from trainrank.rounds import round_order
from trainrank.rows import Row
from trainrank.text import configuration, counted, figure, markdown_text
from trainrank.warehouse.connections import rows_of
from trainrank.warehouse.publications import Publication

_MOST_ROWS = 100
_KINDS_OF_CHANGE = ("added", "amended", "withdrawn")

# Few columns that can wrap: Prefect's UI lets a wide table run under its sidebar.
_TOP_CONFIGURATIONS = f"""
    select
        workload,
        objective,
        coalesce(accelerator_count || ' × ' || accelerator, 'processors only') as configuration,
        minutes,
        concat_ws(
            ', ', submitter, coalesce('round ' || round, 'in-house, unverified'), availability,
            run_count || ' runs'
        ) as filed
    from ranked_configurations
    inner join workloads using (workload)
    where rank = 1
    order by {round_order("last_round")} desc, workload, objective
"""
_COEFFICIENTS = """
    select
        format('{} {} ({} rows, {} chips)', source, workload, observations, chips) as model,
        in_words as finding,
        verdict
    from regression_coefficients
    inner join regression_summaries using (model_id)
    where verdict = 'supported' or (is_pooled and outcome = 'throughput' and effect is not null)
    order by not is_pooled, source desc, workload, outcome != 'throughput', model_id desc, position
"""
_QUARANTINE = "select concat_ws(', line ', file, line) || ': ' || reason as entry from quarantine"


def run_summaries(publication: Publication, notes: list[str], *, is_new: bool) -> dict[str, str]:
    """By artifact key. Each opens with the notes: the run's outcome and any trouble."""
    manifest = publication.manifest
    queries = (_TOP_CONFIGURATIONS, _COEFFICIENTS, _QUARANTINE, "from unknown_names")
    with publication.connect() as database:
        top, coefficients, quarantine, unknown = (rows_of(database, query) for query in queries)
    bodies = {
        "top-configurations": [
            "First place per workload and objective, in the closed division.",
            _table(top),
            " ".join(manifest["notices"]),
        ],
        "regression-summary": [
            "Associations at equal workload and scale, with 95% intervals: the pooled models of"
            " throughput, and whatever else is supported. `trainrank explain` has the rest.",
            _table(coefficients),
        ],
        "quality-results": [
            _list([f"{c['name']}: {c['outcome']} ({c['detail']})" for c in manifest["checks"]]),
            "### Quarantine",
            _list([row["entry"] for row in quarantine]),
            "### Not in the catalog",
            _table(unknown),
        ],
        "what-changed": _changes(manifest["changes"]) if is_new else ["Nothing."],
    }
    opening = [f"**{markdown_text(note)}**" for note in notes]
    return {key: "\n\n".join([*opening, *body]) for key, body in bodies.items()}


def headline_workload(publication: Publication) -> str | None:
    """The most measured workload of the newest round, among those that are ranked."""
    rows = publication.rows(
        "select workload from ranked_configurations where objective = 'balanced'"
        " group by workload, round"
        f" order by {round_order('round')} desc nulls last, count(*) desc, workload"
    )
    return rows[0]["workload"] if rows else None


def changes_in_brief(changes: dict[str, Any]) -> str:
    if changes["since"] is None:
        return f"the first publication, with {counted(changes['counts']['added'], 'result')}"
    counts = [f"{changes['counts'][kind]:,} {kind}" for kind in _KINDS_OF_CHANGE]
    return ", ".join([*counts, counted(len(changes["new_leaders"]), "new leader")])


def _changes(changes: dict[str, Any]) -> list[str]:
    sections = [f"In brief: {changes_in_brief(changes)}."]
    if changes["since"]:
        sections += [
            "### New leaders",
            _list([_leader(row) for row in changes["new_leaders"]]),
        ]
        for kind in _KINDS_OF_CHANGE:
            sections += [f"### {kind.title()}", _list([_change(row) for row in changes[kind]])]
    return sections


def _leader(row: Row) -> str:
    time = f", {figure(row['minutes'])} min" if row["minutes"] else ""
    return (
        f"{row['workload']} by {row['objective']}: {configuration(row)}{time} ({row['result_id']})"
    )


def _change(row: Row) -> str:
    times = " → ".join(figure(row[name]) for name in ("previous_minutes", "minutes") if row[name])
    return f"{row['round'] or row['workload']} {row['path']}" + (times and f": {times} min")


def _list(entries: Sequence[str]) -> str:
    lines = [f"- {markdown_text(entry)}" for entry in entries[:_MOST_ROWS]]
    if len(entries) > _MOST_ROWS:
        lines.append(f"- and {len(entries) - _MOST_ROWS:,} more")
    return "\n".join(lines) or "None."


def _table(rows: Sequence[Row]) -> str:
    if not rows:
        return "None."
    lines = [list(rows[0]), ["---"] * len(rows[0])]
    lines += [[_cell(value) for value in row.values()] for row in rows[: 5 * _MOST_ROWS]]
    more = f"\n\nand {len(rows) - 5 * _MOST_ROWS:,} more" if len(rows) > 5 * _MOST_ROWS else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + more


def _cell(value: object) -> str:
    if value is None:
        return ""
    return figure(value) if isinstance(value, float) else markdown_text(str(value))
