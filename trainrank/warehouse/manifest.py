"""What a publication is made from, and whether that differs from what the last was made from."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from trainrank.files import hash_files, hash_json
from trainrank.home import Home
from trainrank.settings import Settings
from trainrank.sources.runs.inbox import price_files
from trainrank.sources.runs.storage import HeldEntries
from trainrank.urls import without_credentials
from trainrank.version import code_hash
from trainrank.warehouse.store import Held

TRADEMARK_NOTICE = "MLPerf is a trademark of MLCommons Association."
UNVERIFIED_NOTICE = "Ranks and derived figures: Result not verified by MLCommons Association."
_PACKAGES = (
    "trainrank",
    "duckdb",
    "numpy",
    "pandas",
    "pandera",
    "prefect",
    "pyarrow",
    "scikit-learn",
    "scipy",
    "statsmodels",
)


def describe_inputs(
    home: Home, settings: Settings, held: Held, entries: HeldEntries, source_problems: list[str]
) -> dict[str, Any]:
    """The part of a manifest that is known before any table is built."""
    files = {
        "catalog": hash_files(home.root, home.catalog.glob("*.toml")),
        "prices": hash_files(home.root, [*home.prices.glob("*.toml"), *price_files(home)]),
        "inhouse": [{k: v for k, v in asdict(e).items() if k != "stamp"} for e in entries.values()],
    }
    context = {
        "settings": {
            **settings.model_dump(mode="json"),
            "mlperf_source": without_credentials(settings.mlperf_source),
        },
        "versions": {
            **{package: version(package) for package in _PACKAGES},
            "python": platform.python_version(),
            "code_sha256": code_hash(),
        },
    }
    revisions = [(stored.round, stored.origin, stored.revision) for stored in held.values()]
    # An outage counts when it begins and when it ends, so that `latest` tells the truth about it.
    fingerprint = hash_json([revisions, files, context, bool(source_problems)])
    rounds = [{k: v for k, v in asdict(stored).items() if k != "stamp"} for stored in held.values()]
    return {
        "fingerprint": fingerprint,
        "source_problems": source_problems,
        "notices": [TRADEMARK_NOTICE, UNVERIFIED_NOTICE],
        "inputs": {"rounds": rounds, **files},
        **context,
    }
