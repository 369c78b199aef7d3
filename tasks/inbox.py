"""Reading the team's own files."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from trainrank.home import Home
from trainrank.sources.runs.storage import HeldEntries, held_entries
from trainrank.tasks.progress import say, warn
from trainrank.warehouse.inbox_sync import sync_inbox
from trainrank.warehouse.store import open_store


@task(name="read the inbox", task_run_name="read the inbox", cache_policy=NO_CACHE)
def read_inbox(home: Home, *, again: bool) -> HeldEntries:
    with open_store(home) as store:
        sync_inbox(store, home, say, warn, again=again)
        return held_entries(store)
