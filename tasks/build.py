"""From the store to the marts and the models' input."""

from typing import TYPE_CHECKING, Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.models.regression.terms import nightly_specifications
from trainrank.settings import Settings
from trainrank.tasks.progress import say, warn
from trainrank.text import counted
from trainrank.warehouse.publications import Publication
from trainrank.warehouse.store import open_store

if TYPE_CHECKING:
    import pandas as pd

    from trainrank.warehouse.refits import Refits


@task(name="build features", task_run_name="build features", cache_policy=NO_CACHE)
def build_features(home: Home, settings: Settings) -> "dict[str, pd.DataFrame]":
    from trainrank.catalog.entries import load_catalog
    from trainrank.sources.prices.price_files import load_prices
    from trainrank.warehouse.features import derive_tables

    catalog = load_catalog(home.catalog)
    with open_store(home) as store:
        specifications = nightly_specifications(settings.regression_terms)
        tables = derive_tables(store, catalog, load_prices(home), specifications)
    results, quarantine = tables["results"], tables["quarantine"]
    if results.empty and tables["logged_gpus"].empty:
        reasons = "".join(f" {row.file}: {row.reason}." for row in quarantine[:3].itertuples())
        raise UserError(f"No result could be scored, so there is nothing to publish.{reasons}")
    say(f"Scored {counted(len(results), 'result')}; {len(quarantine):,} in quarantine.")
    for unknown in tables["unknown_names"].to_dict("records"):
        warn(f'The {unknown["kind"]} "{unknown["name"]}" is not in the catalog; ranked as named.')
    if len(warnings := tables["warnings"]):
        warn(f'{counted(len(warnings), "warning")}; see trainrank query "from warnings".')
    for pattern in catalog.unused_corrections(results):
        warn(f'The correction for "{pattern}" applies to no result.')
    return tables


def plan_refits(
    tables: "dict[str, pd.DataFrame]", inputs: dict[str, Any], previous: Publication | None
) -> "Refits":
    from trainrank.warehouse.refits import Refits

    context = {name: inputs[name] for name in ("settings", "versions")}
    return Refits(tables["model_inputs"], context, previous)
