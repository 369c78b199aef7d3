"""Writes the Markdown of the artifacts that a run leaves in Prefect."""

from collections.abc import Iterator, Mapping, Sequence

from trainrank.answers.changes import ChangedResult, Changes
from trainrank.answers.overview import BuildStep, Overview
from trainrank.answers.regressions import Term
from trainrank.report import sentences
from trainrank.rows import grouped
from trainrank.text import counted, figure, joined, markdown_text

_MOST_LINES, _MOST_WORKLOADS, _MOST_ROWS = 100, 150, 500


def artifacts(brief: Overview, notes: list[str], *, is_new: bool) -> dict[str, str]:
    """Each artifact's Markdown by its key, opening with the run's outcome and any trouble."""
    bodies = {
        "top-configurations": [
            "Each workload's first place by each objective; MLPerf's are of the closed division.",
            *_winners(brief),
            *brief.notices,
        ],
        "regression-summary": [
            "Associations at equal workload and scale: those of throughput over all workloads, and"
            " whatever else is supported. `trainrank explain` has the rest.",
            *_findings(brief.terms),
        ],
        "quality-results": [
            sentences.checks_passed(brief.checks),
            _list([f"{check.name}: {check.outcome} ({check.detail})" for check in brief.checks]),
            "### Input that was refused",
            _list(
                [f"{row.place}: {row.reason}" for row in brief.quarantine], brief.quarantine_count
            ),
            "### Names not in the catalog",
            _table(list(map(vars, brief.unknown_names))),
        ],
        "what-changed": _changes(brief.changes) if is_new else ["Nothing has changed."],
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


def _winners(brief: Overview) -> Iterator[str]:
    by_workload = list(grouped(brief.leaders, lambda row: row.workload).items())
    for name, rows in by_workload[:_MOST_WORKLOADS]:
        yield f"### {markdown_text(name)}"
        yield _list([sentences.winner(row, brief.workloads[name]) for row in rows])
    if more := len(by_workload[_MOST_WORKLOADS:]):
        yield f"`trainrank rank` has {counted(more, 'more workload')}."


def _findings(terms: Sequence[Term]) -> Iterator[str]:
    outcomes = grouped(terms, lambda term: (term.source, term.workload, term.outcome))
    for own in list(outcomes.values())[:_MOST_LINES]:
        yield f"### {markdown_text(sentences.outcome(own[0]))}"
        yield _list(list(map(sentences.finding, own)))
    if more := len(list(outcomes)[_MOST_LINES:]):
        yield f"And {more:,} more outcomes."


def _step_cells(row: BuildStep) -> dict[str, object]:
    lists = {"makes": row.makes, "reads": row.reads, "sources behind it": row.sources}
    return {"step": row.step, **{heading: joined(*names) for heading, names in lists.items()}}


def _changes(changes: Changes) -> list[str]:
    sections = [sentences.changed(changes)]
    if changes.since:
        sections += ["### New leaders", _list(list(map(sentences.new_leader, changes.new_leaders)))]
    for kind, rows in changes.results.items():
        sections += [f"### {kind.title()}", _list(list(map(_change, rows)), changes.counts[kind])]
    return sections


def _change(row: ChangedResult) -> str:
    times = " → ".join(map(figure, filter(None, [row.previous_minutes, row.minutes])))
    return f"{row.round or row.workload} {row.path}" + (times and f": {times} minutes")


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
