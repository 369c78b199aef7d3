"""The first half of the flow: brings the store up to date."""

from trainrank.errors import SourceError
from trainrank.home import Home
from trainrank.settings import Settings
from trainrank.sources.mlperf.bundle import Offer, bundle_offers, due
from trainrank.tasks.discover import due_from_source, stored_rounds
from trainrank.tasks.ingest import read_round, readers, store_round, validate_round
from trainrank.tasks.progress import say, warn
from trainrank.urls import is_remote, without_credentials
from trainrank.warehouse.store import Held


def ingest(
    home: Home, settings: Settings, again: list[str], *, offline: bool
) -> tuple[Held, list[str]]:
    """Returns the rounds in the store, and what was wrong with the source."""
    held = stored_rounds(home, settings)
    problems, offers = [], []
    if offline and is_remote(settings.mlperf_source):
        say("Offline: not looking for new rounds.")
    else:
        say(f"Looking for rounds at {without_credentials(settings.mlperf_source)}.")
        survey = due_from_source(settings, held, again)
        offers, problems = survey.offers, survey.problems
    if offers:
        problems += _load(home, settings, offers, settings.dask_address)
        held = stored_rounds(home, settings)
    # After the source, so that the bundle also stands in for a round that could not be read.
    if settings.bundled and (bundled := due(bundle_offers(), held, again)):
        _load(home, settings, bundled, dask_address="")
        held = stored_rounds(home, settings)
    for name in sorted(set(again) - {offer.round for offer in offers}):
        warn(f"Round {name} was not read from the source.")
    for problem in problems:
        warn(problem)
    return held, problems


def _load(home: Home, settings: Settings, offers: list[Offer], dask_address: str) -> list[str]:
    # Dask workers need not see the home folder.
    scratch = None if dask_address else home.scratch
    shared = {"timeout_s": settings.source_timeout_s, "scratch": scratch}
    problems = []
    with readers(dask_address) as runner:
        reads = [runner.submit(read_round, {"offer": offer, **shared}) for offer in offers]
        for offer, read in zip(offers, reads, strict=True):
            try:
                store_round(home, validate_round(read.result()))
            except SourceError as error:
                problems.append(f"Round {offer.round} is unreachable: {error}.")
    return problems
