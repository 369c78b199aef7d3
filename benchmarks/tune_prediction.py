"""Finds the hyperparameters of trainrank/models/prediction/prior.py, on the tuning rounds alone.

python -m benchmarks.tune_prediction HOME
"""

import sys
from dataclasses import asdict, replace

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from trainrank.answers.reader import OpenHome, reading
from trainrank.models.prediction.backtest import by_workload
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.prior import TUNED_THROUGH, Hyperparameters
from trainrank.models.prediction.process import TAIL_DEGREES, Block, Effects, fit
from trainrank.rounds import round_number

# Where the search starts, and what each is expected to be within a factor of e.
GUESSES = dict.fromkeys(asdict(Hyperparameters()), 0.08) | {
    **{"bend": 0.3, "bend_length": 2, "speed_as_scale": 0.5, "drift_years": 2},
    **{"accelerator_bend_length": 1.5, "round_noise": 0.03, "shared_vendor": 0.3},
}
START = np.log(list(GUESSES.values()))


def loss(logs: np.ndarray, cells: dict[str, list[Cell]]) -> float:
    """The negative log marginal likelihood, with outliers weighted down, plus a prior."""
    tuning = Hyperparameters(*np.exp(logs))
    effects, blocks = fit({w: Block.of(rows, tuning) for w, rows in cells.items()})
    prior = Effects().including(effects.names, tuning)
    total = ((effects.mean - prior.mean) ** 2 / np.diag(prior.covariance)).sum()
    total += np.linalg.slogdet(prior.covariance)[1] - np.linalg.slogdet(effects.covariance)[1]
    for block in blocks.values():
        residuals = block.residuals(effects)
        total += residuals @ block.inverse @ residuals - np.linalg.slogdet(block.inverse)[1]
        # Or calling every cell an outlier would come free.
        total += TAIL_DEGREES * (block.weights - np.log(block.weights)).sum()
    return float(total + ((logs - START) ** 2).sum()) / 2


def main(home: str) -> None:
    with reading(OpenHome.open(home).publication) as data:
        cells = data.table(Cell, "prediction_cells", from_source="mlperf")
    last = round_number(TUNED_THROUGH)
    early = [replace(cell, weight=None) for cell in cells if round_number(cell.round) <= last]
    with threadpool_limits(1):
        options = {"eps": 1e-4, "ftol": 1e-6}
        found = minimize(loss, START, (by_workload(early),), "L-BFGS-B", options=options)
    for name, value in zip(GUESSES, np.exp(found.x), strict=True):
        print(f"{name}: float = {value:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
