"""Writes the Markdown of the artifacts that a run leaves in Prefect."""

from collections.abc import Mapping, Sequence

from trainrank.answers.changes import ChangedResult, Changes, NewLeader
from trainrank.answers.overview import BuildStep, Overview, PlacedResult
from trainrank.answers.regressions import Term
from trainrank.text import configuration, counted, figure, joined, markdown_text

_MOST_LINES, _MOST_ROWS = 100, 500


def artifacts(brief: Overview, notes: list[str], *, is_new: bool) -> dict[str, str]:
    """Each artifact's Markdown by its key, opening with the run's outcome and any trouble."""
    bodies = {
        "top-configurations": [
            "First place per workload and objective, in the closed division.",
            _table(list(map(_leader_cells, brief.leaders))),
            *brief.notices,
        ],
        "regression-summary": [
            "Associations at equal workload and scale, with 95% intervals: the pooled models of"
            " throughput, and whatever else is supported. `trainrank explain` has the rest.",
            _table(list(map(_term_cells, brief.terms))),
        ],
        "quality-results": [
            _list([f"{check.name}: {check.outcome} ({check.detail})" for check in brief.checks]),
            "### Quarantine",
            _list(
                [f"{row.place}: {row.reason}" for row in brief.quarantine], brief.quarantine_count
            ),
            "### Not in the catalog",
            _table(list(map(vars, brief.unknown_names))),
        ],
        "what-changed": _changes(brief.changes) if is_new else ["Nothing."],
        "slowdowns": [
            "Configurations that have become slower than their own history, and results well below"
            " the forecast for their model. The table `slowdowns` also has the past ones.",
            _list([row.summary for row in brief.slowdowns]),
        ],
    }
    if is_new:
        bodies["lineage"] = [
            "Each step in the order of the run: the tables that it makes, and from what.",
            _table(list(map(_step_cells, brief.lineage))),
        ]
    opening = [f"**{markdown_text(note)}**" for note in notes]
    return {key: "\n\n".join([*opening, *body]) for key, body in bodies.items()}


def _leader_cells(row: PlacedResult) -> dict[str, object]:
    # Few columns that can wrap: Prefect's UI lets a wide table run under its sidebar.
    origin = f"round {row.round}" if row.is_public else "in-house, unverified"
    return {
        "workload": row.workload,
        "objective": row.objective,
        "configuration": row.configuration,
        "minutes": figure(row.minutes),
        "filed": joined(row.submitter, origin, row.availability, counted(row.run_count, "run")),
    }


def _term_cells(row: Term) -> dict[str, object]:
    model = f"{row.source} {row.workload} ({row.observations} rows, {row.chips} accelerators)"
    finding = ". ".join(filter(None, [row.in_words, row.warning]))
    return {"model": model, "finding": finding, "verdict": row.verdict}


def _step_cells(row: BuildStep) -> dict[str, object]:
    lists = {"makes": row.makes, "reads": row.reads, "sources behind it": row.sources}
    return {"step": row.step, **{heading: joined(*names) for heading, names in lists.items()}}


def _changes(changes: Changes) -> list[str]:
    sections = [f"In brief: {changes.in_brief}."]
    if changes.since:
        sections += ["### New leaders", _list(list(map(_new_leader, changes.new_leaders)))]
    for kind, rows in changes.results.items():
        sections += [f"### {kind.title()}", _list(list(map(_change, rows)), changes.counts[kind])]
    return sections


def _new_leader(row: NewLeader) -> str:
    hardware = configuration(row.accelerator_count, row.accelerator)
    time = f", {figure(row.minutes)} min" if row.minutes else ""
    return f"{row.workload} by {row.objective}: {hardware}{time} ({row.result_id})"


def _change(row: ChangedResult) -> str:
    times = " → ".join(map(figure, filter(None, [row.previous_minutes, row.minutes])))
    return f"{row.round or row.workload} {row.path}" + (times and f": {times} min")


def _list(entries: Sequence[str], total: int = 0) -> str:
    lines = [f"- {markdown_text(entry)}" for entry in entries[:_MOST_LINES]]
    more = max(total, len(entries)) - len(lines)
    return "\n".join(lines + [f"- and {more:,} more"] * bool(more)) or "None."


def _table(rows: Sequence[Mapping[str, object]]) -> str:
    if not rows:
        return "None."
    lines = [list(rows[0]), ["---"] * len(rows[0])]
    lines += [[markdown_text(str(value)) for value in row.values()] for row in rows[:_MOST_ROWS]]
    more = f"\n\nand {len(rows) - _MOST_ROWS:,} more" if len(rows) > _MOST_ROWS else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + more
