"""The one flow behind `trainrank run` and both deployments."""

from prefect import flow
from prefect.runtime import deployment, flow_run

from trainrank import journal
from trainrank.garbage import collecting_rarely
from trainrank.home import Home
from trainrank.progress import say
from trainrank.rounds import parse_rounds
from trainrank.settings import load_settings
from trainrank.sources.declaration import Request, registered_sources
from trainrank.sources.mlperf.source import MLPERF, require_rounds
from trainrank.tasks.artifacts import leave_artifacts, mark_crashed
from trainrank.tasks.progress import logging_progress
from trainrank.tasks.sources import read_source
from trainrank.warehouse.manifest import describe_inputs
from trainrank.warehouse.publications import latest_publication, prune


def _run_name() -> str:
    rounds = flow_run.parameters.get("rounds")
    subject = f"round {', '.join(rounds)}" if rounds else None
    started = f"{flow_run.scheduled_start_time:%Y-%m-%d %H:%M}"
    return " ".join(filter(None, [deployment.name or "manual", subject, started]))


@flow(name="trainrank", flow_run_name=_run_name, persist_result=False)
def pipeline(
    rounds: list[str] = [],  # noqa: B006 - never changed; the UI's form cannot show `| None`
    reread_inbox: bool = False,
    accept_changes: bool = False,
    offline: bool = False,
) -> None:
    """Read new MLPerf results and in-house runs, rank them, and publish what passes the gate.

    Args:
        rounds: Rounds to read again from the source, such as 5.1. Any round from 0.7 on will
            do, also one newer than this version. New and amended rounds are read in any case.
        reread_inbox: Read every file of the inbox again and publish, even if nothing has changed.
        accept_changes: Publish even if a round has shrunk or a new figure looks implausible.
        offline: Do not contact a source on the network.
    """
    home = Home.locate()
    with collecting_rarely(), logging_progress(), home.exclusive(say):
        if killed := journal.read_journal(home).flow_run_id:
            mark_crashed(killed)
        with journal.watching(home, flow_run.id):
            request = Request(
                home, load_settings(home), parse_rounds(rounds), reread_inbox, offline
            )
            outcome, problems = _run(request, accept=accept_changes)
            prune(home, request.settings.keep_publications)
            say(outcome)
            journal.record_success(home, outcome, problems)


def _run(request: Request, *, accept: bool) -> tuple[str, list[str]]:
    """Returns the outcome in a sentence, and what was wrong with the sources."""
    tasks, states = {}, {}
    for source in registered_sources():
        tasks[source.name] = read_source(source, request, return_state=True)
        states[source] = tasks[source.name].result()
    is_empty = not any(state.items for state in states.values())
    require_rounds(request, states[MLPERF].items, is_store_empty=is_empty)
    inputs = describe_inputs(request.home, request.settings, states)
    latest, problems = latest_publication(request.home), inputs["source_problems"]
    is_forced = request.rounds or request.reread_inbox
    if latest and latest.manifest["fingerprint"] == inputs["fingerprint"] and not is_forced:
        outcome = f"Nothing has changed since {latest.folder.name}; nothing published."
        leave_artifacts(latest, [outcome, *problems], is_new=False)
        return outcome, problems
    # Here, so that a night without change never loads pandas and the statistics libraries.
    from trainrank.flows.publishing import build_and_publish

    return build_and_publish(request, tasks, inputs, latest, accept=accept), problems
