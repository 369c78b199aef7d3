"""Rebuilds the bundled runs: python -m trainrank.sources.literature.build_bundle FOLDER.

The folder holds throughput.csv and models.csv, whose columns docs/architecture.md lists.
"""

import sys
from dataclasses import fields
from pathlib import Path

import pandas as pd

from trainrank.catalog.architecture import Architecture
from trainrank.catalog.model_lookup import described
from trainrank.catalog.precisions import LOW_PRECISIONS
from trainrank.schemas.throughput import LITERATURE_RUNS
from trainrank.sources.literature.source import BUNDLED
from trainrank.validation import screen

_WITHOUT_LICENCE = ["intel.com"]
# By the repository's owner, where the two differ. Calculon and the model zoo report NVIDIA's runs.
_ORGANISATIONS = {
    **dict.fromkeys(["NVIDIA-NeMo", "calculon-ai", "yanring"], "NVIDIA"),
    **dict.fromkeys(["QwenLM", "alibaba"], "Alibaba"),
    "AI-Hypercomputer": "Google",
    "AMD-AGI": "AMD",
    "vinjn": "huggingface",
}
_MAKERS = ["NVIDIA", "Google", "AMD"]
_RENAMED = {
    "source": "publisher",
    "commit": "revision",
    "date_or_version": "version",
    "recompute": "activation_checkpointing",
    "tokens_per_second_per_gpu": "tokens_per_second_per_accelerator",
}
# DeepSeek's and Kimi's, which models.csv has no column for.
_LATENT_ROPE_DIM = 64


def read_runs(folder: Path) -> pd.DataFrame:
    runs = pd.read_csv(folder / "throughput.csv", dtype=object).rename(columns=_RENAMED)
    runs = runs[~runs.publisher.isin(_WITHOUT_LICENCE)]
    organisation = runs.publisher.str.partition("/")[0].replace(_ORGANISATIONS)
    cards = runs.note.str.extract(r"(\d+)x(\d+) Gb/s per node").astype(float)
    runs = runs.assign(
        organisation=organisation,
        is_tuned=organisation.isin(_MAKERS),
        precision=runs.precision.replace(LOW_PRECISIONS),
        status=runs.status.replace({"ok": "success", "oom": "failed"}),
        accelerator_network_gbit_s=cards[0] * cards[1] / 8,
    )
    shapes = pd.read_csv(folder / "models.csv").fillna(0)
    models = pd.DataFrame([described(_architecture(row)) for _, row in shapes.iterrows()])
    return runs.merge(models, how="left", left_on="model", right_on="base_model")


def _architecture(row: "pd.Series[int]") -> Architecture:
    sizes = {f.name: f.type(row[f.name]) for f in fields(Architecture) if f.name in row}  # type: ignore[operator]
    window = int(row.window_on_half_the_layers)
    return Architecture(
        name=str(row.model),
        **sizes,
        rope_dim=_LATENT_ROPE_DIM if row.kv_lora_rank else 0,
        window=window,
        window_layers=int(row.layers) // 2 if window else 0,
    )


def build_bundle(folder: Path) -> None:
    rows, problems = screen(LITERATURE_RUNS, read_runs(folder))
    if problems:
        sys.exit("\n".join(f"Run {problem.row}: {problem.reason}" for problem in problems))
    rows.to_parquet(BUNDLED["literature_runs"], compression="zstd", index=False)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_bundle(Path(sys.argv[1]))
