"""Lists the MLPerf rounds whose results are bundled with the package."""

import json
from pathlib import Path

from trainrank.files import hash_files, hash_json
from trainrank.sources.declaration import Item

BUNDLE = Path(__file__).parents[2] / "bundle"


def bundle_revisions() -> dict[str, str]:
    revisions: dict[str, str] = json.loads((BUNDLE / "rounds.json").read_text())["revisions"]
    return revisions


def bundled_rounds() -> list[Item]:
    stamp = hash_json(hash_files(BUNDLE, BUNDLE.glob("*.parquet")))
    return [Item(name, stamp, "bundle", "bundle") for name in bundle_revisions()]
