"""Finds the spreads of trainrank/models/prediction/prior.py, on the tuning rounds alone."""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from trainrank.home import Home
from trainrank.models.prediction.prior import TUNED_THROUGH, Spreads
from trainrank.models.prediction.process import TAIL_DEGREES, Block, Effects, fit
from trainrank.rounds import round_number
from trainrank.rows import Row, grouped
from trainrank.warehouse.publications import require_publication

# Where the search starts, and what each is expected to be within a factor of e.
GUESSES = dict.fromkeys(asdict(Spreads()), 0.08) | {
    **{"bend": 0.3, "bend_reach": 2, "speed_as_scale": 0.5, "drift_years": 2},
    **{"chip_bend_reach": 1.5, "round_noise": 0.03, "shared_vendor": 0.3},
}
START = np.log(list(GUESSES.values()))


def surprise(logs: np.ndarray, cells: dict[str, list[Row]]) -> float:
    """The negative log marginal likelihood, with outliers weighted down, and that of the guess."""
    spreads = Spreads(*np.exp(logs))
    effects, blocks = fit({w: Block.of(rows, "job_minutes", spreads) for w, rows in cells.items()})
    prior = Effects().including(effects.names, spreads)
    total = ((effects.mean - prior.mean) ** 2 / np.diag(prior.covariance)).sum()
    total += np.linalg.slogdet(prior.covariance)[1] - np.linalg.slogdet(effects.covariance)[1]
    for block in blocks.values():
        residuals = block.residuals(effects)
        total += residuals @ block.inverse @ residuals - np.linalg.slogdet(block.inverse)[1]
        # Or calling every cell an outlier would come free.
        total += TAIL_DEGREES * (block.weights - np.log(block.weights)).sum()
    return float(total + ((logs - START) ** 2).sum()) / 2


def main(home: str) -> None:
    publication = require_publication(Home.locate(Path(home)))
    rows = publication.rows("select * exclude (weight) from prediction_cells where round not null")
    early = (row for row in rows if round_number(row["round"]) <= round_number(TUNED_THROUGH))
    with threadpool_limits(1):
        found = minimize(
            surprise,
            START,
            (grouped(early, "workload"),),
            "L-BFGS-B",
            options={"eps": 1e-4, "ftol": 1e-6},
        )
    for name, value in zip(GUESSES, np.exp(found.x), strict=True):
        print(f"{name}: float = {value:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
