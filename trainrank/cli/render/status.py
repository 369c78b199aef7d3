"""Draws the state of a home."""

from trainrank.answers.status import HomeState, Status
from trainrank.cli.render.table import Part, Table
from trainrank.rounds import INFERENCE
from trainrank.text import counted, first_few, joined

_MOST_NAMES = 3


def draw_status(answer: Status) -> list[Part]:
    (state,) = answer.records
    facts = [{"What": what, "State": text} for what, text in _facts(state).items() if text]
    unknown = [
        {"Kind": row.kind, "Name": row.name, "Results": f"{row.result_count:,}"}
        for row in state.unknown_names or ()
    ]
    rounds = [
        {"Round": prefix + row.round, "From": row.origin, "Results": str(row.result_count)}
        | {"In quarantine": str(row.quarantine_count), "Revision": row.revision[:19]}
        for prefix, own in (("", state.rounds), (INFERENCE.prefix, state.inference_rounds))
        for row in own or ()
    ]
    return [
        Table(facts, {"What", "State"}),
        Table(unknown, {"Kind", "Name"}, "Names that are not in the catalog"),
        Table(rounds, {"Round", "From", "Revision"}, "The rounds of MLPerf that were read"),
    ]


def _facts(state: HomeState) -> dict[str, str | None]:
    served = f"served at {state.served_at}" if state.served_at else "trainrank serve is not running"
    latest = "cannot be read" if state.damage else "nothing is published"
    names = [f'{row.kind} "{row.name}"' for row in state.unknown_names or ()]
    own = joined(
        counted(state.inhouse_runs or 0, "run"), _see(state.warnings, "warning", "warnings")
    )
    return {
        "Running": state.running_since and f"since {state.running_since}",
        "Latest publication": state.publication or latest,
        "What it changed": state.changes,
        "Schedule": served,
        "Your runs": own if state.inhouse_runs else None,
        "Refused, whole or in part": _see(state.quarantined, "row", "quarantine"),
        "Not in the catalog": first_few(names, _MOST_NAMES),
    }


def _see(count: int | None, noun: str, table: str) -> str:
    return f'{counted(count, noun)}; see trainrank query "from {table}"' if count else ""
