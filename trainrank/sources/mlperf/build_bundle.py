"""Rebuilds the bundled figures: python -m trainrank.sources.mlperf.build_bundle FOLDER."""

import sys
from pathlib import Path

import pandas as pd

from trainrank.files import write_json
from trainrank.rounds import repository_name
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.mlperf.bundle import BUNDLE, Offer
from trainrank.sources.mlperf.discovery import rounds_in_folder
from trainrank.sources.mlperf.fetch import read_folder
from trainrank.sources.mlperf.round_data import validate

CREDIT = (
    "Figures computed from the MLPerf Training results that MLCommons and its submitters publish"
    " in the repositories mlcommons/training_results_vX.Y under the Apache License 2.0."
)


def build_bundle(source: Path, bundle: Path) -> None:
    offers = [
        Offer(name, "folder", str(source / repository_name(name)), stamp="")
        for name in rounds_in_folder(source)
    ]
    rounds = [validate(read_folder(offer)) for offer in offers]
    if not rounds:
        sys.exit(f"{source} holds no training_results_vX.Y folder.")
    bundle.mkdir(exist_ok=True)
    for schema in ROUND_TABLES:
        rows = pd.concat([data.tables[str(schema.name)] for data in rounds], ignore_index=True)
        rows.to_parquet(bundle / f"{schema.name}.parquet", compression="zstd", index=False)
    revisions = {data.version.round: data.version.revision for data in rounds}
    write_json(bundle / "rounds.json", {"credit": CREDIT, "revisions": revisions})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_bundle(Path(sys.argv[1]), BUNDLE)
