"""Rebuilds the bundled figures: python -m trainrank.sources.mlperf.build_bundle FOLDER."""

import sys
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from trainrank.files import write_json
from trainrank.rounds import repository_name
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.mlperf.bundle import BUNDLE
from trainrank.sources.mlperf.discovery import rounds_in_folder
from trainrank.sources.mlperf.fetch import read_folder

CREDIT = (
    "Figures computed from the MLPerf Training results that MLCommons and its submitters publish"
    " in the repositories mlcommons/training_results_vX.Y under the Apache License 2.0."
)


def build_bundle(source: Path, bundle: Path) -> None:
    rounds = {
        name: read_folder(name, source / repository_name(name)).validated(ROUND_TABLES)
        for name in rounds_in_folder(source)
    }
    if not rounds:
        sys.exit(f"{source} holds no training_results_vX.Y folder.")
    bundle.mkdir(exist_ok=True)
    tables = {
        str(s.name): pd.concat([batch.tables[str(s.name)] for batch in rounds.values()])
        for s in ROUND_TABLES
    }
    rejected = [(name, *astuple(one)) for name, batch in rounds.items() for one in batch.rejections]
    columns = {"round": "string", "path": "string", "line": "Int64", "reason": "string"}
    tables["mlperf_rejections"] = pd.DataFrame(rejected, columns=list(columns)).astype(columns)
    for name, rows in tables.items():
        rows.to_parquet(bundle / f"{name}.parquet", compression="zstd", index=False)
    revisions = {name: batch.revision for name, batch in rounds.items()}
    write_json(bundle / "rounds.json", {"credit": CREDIT, "revisions": revisions})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_bundle(Path(sys.argv[1]), BUNDLE)
