"""Which rounds to read."""

from functools import partial
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State, TaskRun

from trainrank.errors import SourceError, SourceTimeoutError
from trainrank.home import Home
from trainrank.settings import Settings
from trainrank.sources.mlperf import discovery
from trainrank.sources.mlperf.bundle import Offer, bundle_revisions, due
from trainrank.warehouse.store import Held, held_rounds, open_store, remove_round

RETRY_DELAYS_S = [0.5, 1.0, 2.0]


def is_worth_retrying(_: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    error = state.result(raise_on_failure=False)
    # A hang is tried once more, and no more, to keep an outage down to seconds.
    return (
        run.run_count < 2
        if isinstance(error, SourceTimeoutError)
        else isinstance(error, SourceError)
    )


@task(
    name="look for round",
    task_run_name="look for round {name}",
    cache_policy=NO_CACHE,
    retries=len(RETRY_DELAYS_S),
    retry_delay_seconds=RETRY_DELAYS_S,
    retry_condition_fn=is_worth_retrying,
)
def look_for_round(name: str, settings: Settings) -> Offer | None:
    return discovery.look_for(settings.mlperf_source, name, settings.source_timeout_s)


def _probe(names: list[str], settings: Settings) -> dict[str, discovery.Answer]:
    futures = {name: look_for_round.submit(name, settings) for name in names}
    answers: dict[str, discovery.Answer] = {}
    for name, future in futures.items():
        try:
            answers[name] = future.result()
        except SourceError as error:
            answers[name] = error
    return answers


@task(name="list stored rounds", task_run_name="list stored rounds", cache_policy=NO_CACHE)
def stored_rounds(home: Home, settings: Settings) -> Held:
    """First takes bundled rounds out, where the settings leave them out."""
    with open_store(home) as store:
        for name, stored in held_rounds(store).items():
            if stored.origin == "bundle" and not settings.bundled:
                remove_round(store, name)
        return held_rounds(store)


@task(name="survey the source", task_run_name="survey the source", cache_policy=NO_CACHE)
def due_from_source(settings: Settings, held: Held, again: list[str]) -> discovery.Survey:
    survey = discovery.survey_source(
        settings.mlperf_source,
        partial(_probe, settings=settings),
        held=held,
        bundled=bundle_revisions() if settings.bundled else (),
        again=again,
    )
    return discovery.Survey(due(survey.offers, held, again), survey.problems)
