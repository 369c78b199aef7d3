"""Emits a Prefect event for each new slowdown, once, so that an automation can alert."""

import json
from datetime import datetime
from pathlib import Path

from prefect import get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event

from trainrank.answers.answer import as_json
from trainrank.answers.slowdowns import Slowdown, current_slowdowns
from trainrank.files import write_json
from trainrank.home import Home
from trainrank.progress import warn
from trainrank.text import counted, printable
from trainrank.warehouse.publications import Publication

SLOWDOWN_FOUND = "trainrank.slowdown.found"
# One sweep can bring hundreds of slow results, and each event may page somebody.
_MOST_EVENTS = 25


@task(name="announce slowdowns", task_run_name="announce slowdowns", cache_policy=NO_CACHE)
def announce_slowdowns(home: Home, publication: Publication) -> None:
    announced = _read_announced(home.announced_slowdowns)
    new = [row for row in current_slowdowns(publication) if is_new(row, announced)]
    if not new:
        return
    # Events are sent in the background, so nothing else would tell that they are lost.
    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            warn(f"Slowdowns will be announced with the next publication; Prefect says: {error}")
            return
    for row in new[:_MOST_EVENTS]:
        warn(row.summary)
        payload = as_json(row) | {"publication": publication.folder.name}
        emit_event(SLOWDOWN_FOUND, _resource(row), payload=payload)
    if more := len(new[_MOST_EVENTS:]):
        warn(
            f'No event for {counted(more, "more slowdown")}; see trainrank query "from slowdowns".'
        )
    found = {row.slowdown_id: as_json(row.found_at) for row in new}
    write_json(home.announced_slowdowns, announced | found)


def _read_announced(file: Path) -> dict[str, str | None]:
    """When each announced slowdown was found, by its id. Better a second alert than none."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def is_new(row: Slowdown, announced: dict[str, str | None]) -> bool:
    if row.slowdown_id not in announced:
        return True
    # If the runs behind a slowdown were withdrawn, the configuration's next one takes its id.
    found_at = announced[row.slowdown_id]
    if row.is_below_forecast or not (found_at and row.last_normal_at):
        return False
    return row.last_normal_at >= datetime.fromisoformat(found_at)


def _resource(row: Slowdown) -> dict[str, str]:
    """The labels that an automation can match on."""
    return {
        "prefect.resource.id": f"trainrank.slowdown.{row.slowdown_id}",
        "prefect.resource.name": printable(row.subject),
        "trainrank.kind": row.kind,
        "trainrank.workload": printable(row.workload),
    }
