"""How well one run on eight A100s predicts the same model on H100s.

python -m benchmarks.transfer HOME TABLE, with the throughput table of mosaicml/llm-foundry as CSV.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from trainrank.answers.reader import OpenHome, Reader, reading
from trainrank.answers.training import load_predictor
from trainrank.models.prediction.cells import Cell, Traits

A100, H100 = "A100-SXM4-80GB", "H100-SXM5-80GB"


def own_run(traits: Traits, minutes: float) -> Cell:
    """A team's only result of a workload, on eight accelerators."""
    return Cell(
        **vars(traits),
        **dict.fromkeys(["round", "run_spread", "global_batch_size"]),
        **{"workload": "own", "from_source": "inhouse", "result_id": "own"},
        **{"measured_as": traits.accelerator, "accelerator_count": 8, "job_minutes": minutes},
        **{"years": 0, "workload_years": 0, "lowest_precision": "fp16"},
    )


def trials(data: Reader, table: Path) -> pd.DataFrame:
    """Per H100 BF16 row whose model and sequence length ran on 8 × A100-80GB."""
    rows = pd.read_csv(table).rename(columns={"# GPUs": "count", "Throughput (T/s)": "speed"})
    a100, h100 = (data.table(Traits, "accelerators", accelerator=name)[0] for name in (A100, H100))
    known = rows[(rows.GPU == "a100_80gb") & (rows["count"] == 8)]
    wanted = rows[(rows.GPU == "h100_80gb") & (rows.Precision == "amp_bf16")]
    found = []
    for row in wanted.merge(known, on=["Model", "SeqLen (T)"], suffixes=("", "_a100")).itertuples():
        cell = own_run(a100, 1e9 / 60 / row.speed_a100)
        predictor = load_predictor(data, "throughput", [cell])
        (guess,), actual = predictor.predict([(h100, row.count)]), 1e9 / 60 / row.speed
        by_peak = cell.job_minutes * a100.peak_tflops / h100.peak_tflops * 8 / row.count
        found.append(
            {
                "count": row.count,
                "held": guess.job_minutes_low <= actual <= guess.job_minutes_high,
                "error": abs(guess.job_minutes / actual - 1),
                "by_peak": abs(by_peak / actual - 1),
            }
        )
    return pd.DataFrame(found)


def main(home: str, table: str) -> None:
    with reading(OpenHome.open(home).publication) as data:
        found = trials(data, Path(table))
    for title, rows in found.groupby(np.where(found["count"] == 8, "8 H100s", "more H100s")):
        errors = [
            f"{rows[n].median():.1%} / {rows[n].quantile(0.9):.1%}" for n in ("error", "by_peak")
        ]
        print(f"{title}: {rows.held.sum()} of {len(rows)} held; {errors[0]}, by peak {errors[1]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
