"""trainrank status."""

import textwrap
from datetime import UTC, datetime
from typing import Any

from trainrank.cli.output import Format, write_data, write_table
from trainrank.home import Home
from trainrank.journal import LastRun, last_run
from trainrank.report.summaries import changes_in_brief
from trainrank.rounds import round_order
from trainrank.text import counted, printable
from trainrank.warehouse.publications import Publication, latest_publication, require_publication

_ROUNDS = f"select * from rounds order by {round_order('round')}"
_PUBLICATION_FIELDS = (
    "publication",
    "published_at",
    "age_hours",
    "changes",
    "results",
    "inhouse_runs",
    "quarantined",
    "warnings",
    "unknown_names",
    "rounds",
)


def show_status(home: Home, output: Format) -> int:
    """Returns the exit status: 1 if the last run failed."""
    run = last_run(home)
    publication = require_publication(home) if run == LastRun() else latest_publication(home)
    status = {
        "last_run": run.state,
        "last_run_at": run.finished_at,
        "message": run.message,
        "source_problems": run.source_problems,
        "running_since": run.running_since,
        "served_at": home.served_at(),
        **(_describe(publication) if publication else dict.fromkeys(_PUBLICATION_FIELDS)),
    }
    if output == Format.TABLE:
        _write_status(status)
    else:
        write_data(output, list(status), [list(status.values())])
    return 1 if run.state == "failed" else 0


def _describe(publication: Publication) -> dict[str, Any]:
    manifest = publication.manifest
    age = datetime.now(UTC) - datetime.fromisoformat(manifest["created_at"])
    return {
        "publication": manifest["id"],
        "published_at": manifest["created_at"],
        "age_hours": round(age.total_seconds() / 3600, 1),
        "changes": changes_in_brief(manifest["changes"]),
        "results": manifest["files"]["results.arrow"]["rows"],
        "inhouse_runs": manifest["files"]["inhouse_runs.arrow"]["rows"],
        "quarantined": manifest["files"]["quarantine.arrow"]["rows"],
        "warnings": manifest["files"]["warnings.arrow"]["rows"],
        "unknown_names": publication.rows("from unknown_names"),
        "rounds": publication.rows(_ROUNDS),
    }


def _write_status(status: dict[str, Any]) -> None:
    if status["running_since"]:
        _line("Running", f"since {status['running_since']}")
    if status["last_run"]:
        _line("Last run", " at ".join(filter(None, [status["last_run"], status["last_run_at"]])))
        for line in status["message"].split("\n"):
            _line("", line.strip())
    for problem in status["source_problems"]:
        _line("Source", problem)
    _line(
        "Schedule",
        f"served at {status['served_at']}"
        if status["served_at"]
        else "trainrank serve is not running",
    )
    if status["publication"] is None:
        _line("Latest", "nothing is published")
        return
    _line(
        "Latest", f"{status['publication']}, {status['age_hours']} hours old: {status['changes']}"
    )
    hint = '; see trainrank query "from quarantine"' if status["quarantined"] else ""
    _line("Quarantine", counted(status["quarantined"], "row") + hint)
    if status["inhouse_runs"]:
        hint = '; see trainrank query "from warnings"' if status["warnings"] else ""
        counts = counted(status["inhouse_runs"], "run"), counted(status["warnings"], "warning")
        _line("In-house", ", ".join(counts) + hint)
    for unknown in status["unknown_names"]:
        _line(
            "Unknown",
            f'{unknown["kind"]} "{unknown["name"]}" is not in the catalog',
        )
    print()
    rows = [
        (
            row["round"],
            row["origin"],
            row["result_count"],
            row["quarantine_count"],
            row["revision"][:19],
        )
        for row in status["rounds"]
    ]
    write_table(
        ["Round", "From", "Results", "Quarantine", "Revision"],
        rows,
        numeric=["Results", "Quarantine"],
    )


def _line(label: str, text: str) -> None:
    print(
        textwrap.fill(
            printable(text),
            80,
            initial_indent=f"{label:<12}",
            subsequent_indent=" " * 12,
            break_long_words=False,
            break_on_hyphens=False,
        )
    )
