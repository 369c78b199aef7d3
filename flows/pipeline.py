"""The one flow behind `trainrank run` and both deployments."""

from functools import partial
from typing import Any

from prefect.client.schemas import State
from prefect.context import FlowRunContext
from prefect.runtime import deployment, flow_run
from prefect.states import Failed
from prefect.utilities.annotations import quote

from trainrank import journal
from trainrank.errors import GateError, UserError
from trainrank.flows.patient_flow import PatientFlow
from trainrank.garbage import collecting_rarely
from trainrank.home import Home
from trainrank.progress import say, warn
from trainrank.rounds import parse_rounds
from trainrank.settings import load_settings
from trainrank.sources.connected.backfill import parse_backfill
from trainrank.sources.declaration import Request, registered_sources
from trainrank.sources.literature.source import LITERATURE
from trainrank.sources.mlperf.source import MLPERF, require_backfill
from trainrank.tasks.artifacts import Outcome, close_earlier_runs, try_leaving_artifacts
from trainrank.tasks.progress import logging_progress
from trainrank.tasks.secrets import load_secret
from trainrank.tasks.sources import read_source
from trainrank.urls import without_credentials
from trainrank.warehouse.manifest import describe_inputs
from trainrank.warehouse.publications import note_on_hold, previous_publication, prune
from trainrank.warehouse.store import open_store


def _run_name() -> str:
    rounds = flow_run.parameters.get("rounds")
    subject = f"round {', '.join(rounds)}" if rounds else flow_run.parameters.get("connection")
    started = f"{flow_run.scheduled_start_time:%Y-%m-%d %H:%M}"
    # Asked for the name of no deployment, Prefect would open a second client to be sure.
    context = FlowRunContext.get()
    is_deployed = context and context.flow_run and context.flow_run.deployment_id
    origin = deployment.name if is_deployed else "manual"
    return " ".join(filter(None, [origin, subject, started]))


@partial(PatientFlow, name="trainrank", flow_run_name=_run_name, persist_result=False)
def pipeline(
    rounds: list[str] = [],  # noqa: B006 - never changed; the UI's form cannot show `| None`
    reread_inbox: bool = False,
    accept_changes: bool = False,
    offline: bool = False,
    connection: str = "",
    since: str = "",
    until: str = "",
) -> State[Any] | None:
    """Read new MLPerf results and in-house runs, rank them, and publish what passes the gate.

    Args:
        rounds: Rounds to read again from the source, such as 5.1 for MLPerf Training or
            inference-5.1. One that is newer than this version or withdrawn will do too. The run
            fails if one cannot be read. New and amended rounds are read in any case.
        reread_inbox: Read every file of the inbox again and publish, even if nothing has changed.
        accept_changes: Publish even if a round has shrunk or a new figure looks implausible.
        offline: Do not contact a source on the network.
        connection: A connection to pull again, by the name that `trainrank connect` lists. The
            run fails if it cannot be pulled. All connections' news is pulled in any case.
        since: The first day to pull again, as 2026-01-31. Empty for as far back as it goes.
        until: The last day to pull again. Empty for today.
    """
    home = Home.locate()
    try:
        with (
            collecting_rarely(),
            logging_progress(),
            journal.running(home, say, flow_run.id) as before,
        ):
            close_earlier_runs(before)
            settings = load_settings(home)
            backfill = parse_backfill(settings, connection, since, until)
            asked = parse_rounds(rounds), reread_inbox, offline, backfill
            request = Request(home, settings, *asked, load_secret)
            _finish(request, _run(request, accept_changes))
    except (UserError, GateError) as error:
        # Raised, it would fill the run's first screen with a traceback. A caller still gets it.
        return Failed(message=str(error), data=error)
    return None


def _finish(request: Request, outcome: Outcome) -> None:
    prune(request.home, request.settings.keep_publications)
    say(outcome.message)
    journal.record_success(request.home, outcome.message, outcome.problems, flow_run.id)
    # Last, because the run's work is done even if the server has gone by now.
    try_leaving_artifacts(outcome)


def _run(request: Request, accept_changes: bool) -> Outcome:
    home, tasks, states = request.home, {}, {}
    with open_store(home) as store:
        for source in registered_sources():
            # Unquoted, a () or shared string that an earlier task returned draws a false edge.
            quoted: list[Any] = [quote(source), quote(request), quote(store)]
            tasks[source.name] = read_source(*quoted, return_state=True)
            states[source] = tasks[source.name].result()
    for state in states.values():
        state.clear_markers()
    rounds = states[MLPERF]
    require_backfill(request, rounds.items, rounds.read, rounds.problems)
    # The published runs are always there, but give no result to rank.
    if not any(state.items for source, state in states.items() if source is not LITERATURE):
        shown = without_credentials(request.settings.mlperf_source)
        raise UserError(f"No round was read from {shown}, and the bundled figures are left out.")
    inputs = describe_inputs(home, request.settings, states)
    previous, damage = previous_publication(home)
    if damage:
        warn(f"{damage} Publishing anew.")
    is_forced = damage or request.rounds or request.reread_inbox
    if previous and previous.manifest["fingerprint"] == inputs["fingerprint"] and not is_forced:
        message = f"Nothing has changed since {previous.folder.name}; nothing published."
        return Outcome(previous, message + note_on_hold(home), inputs["source_problems"])
    # Here, so that a night without change never loads pandas and the statistics libraries.
    from trainrank.flows.publishing import build_and_publish

    return build_and_publish(request, tasks, inputs, previous, accept=accept_changes)
