"""The published model, put together for one workload. Times are of its standard job."""

from dataclasses import dataclass
from functools import cached_property
from math import exp, log

import numpy as np

from trainrank.models.prediction.forecast import Forecaster
from trainrank.models.prediction.process import TUNED, Block, Effects, learn
from trainrank.rows import Row

_TRAITS = (
    *("accelerator", "vendor", "architecture", "memory_gb", "memory_bandwidth_gb_s"),
    *("peak_tflops", "fp8_tflops", "fp4_tflops", "link_gb_s", "link_domain", "tdp_w"),
)
# The intervals were measured a round ahead, and rounds are half a year apart.
_HORIZON_YEARS = 0.5
_NEAREST = 3
_LEAST_MARGIN = 0.02


@dataclass(frozen=True)
class Prediction:
    """The 90% interval reaches from `job_minutes` over `factor` to `job_minutes` times it."""

    job_minutes: float
    factor: float
    basis: str
    implied_batch: int | None
    backtested_on: int


@dataclass(frozen=True)
class Predictor:
    """From the workload's rows of prediction_cells, and the model's of the other two tables."""

    model: str
    cells: list[Row]
    effects: list[Row]
    widths: list[Row]
    catalog: list[Row]

    @property
    def is_own(self) -> bool:
        return self.cells[0]["round"] is None

    @cached_property
    def chips(self) -> dict[str, Row]:
        """The catalog's, with the traits that this workload's own results state."""
        chips = {row["accelerator"]: row for row in self.catalog}
        for name, cell in self.forecaster.latest.items():
            unlisted = dict.fromkeys(["aliases", "result_count", "last_years"])
            chips[name] = chips.get(name, unlisted) | {trait: cell[trait] for trait in _TRAITS}
        return chips

    @cached_property
    def forecaster(self) -> Forecaster:
        rows = self.effects
        effects = Effects(
            [row["effect_name"] for row in rows],
            np.array([row["estimate"] for row in rows]),
            np.array([row["covariances"] for row in rows]).reshape(len(rows), len(rows)),
        )
        block = Block.of(self.cells, "job_minutes")
        return Forecaster(learn(effects, [block]) if self.is_own else effects, block, self.cells)

    @cached_property
    def misfit(self) -> float:
        """How far a smooth curve misses a team's own results, in logs, as at a cliff."""
        block = self.forecaster.block
        return float(
            np.abs(block.predict(self.forecaster.effects, block.points)[0] - block.outcome).max()
        )

    def predict(self, configurations: list[tuple[str, int]]) -> list[Prediction]:
        queries = [self._query(chip, count) for chip, count in configurations]
        means, deviations = self.forecaster.forecast(queries)
        if not self.is_own:
            later = [query | {"years": query["years"] + _HORIZON_YEARS} for query in queries]
            deviations = self.forecaster.forecast(later)[1]
        return [self._prediction(*each) for each in zip(queries, means, deviations, strict=True)]

    def nearest(self, chip: str, count: int) -> list[Row]:
        """The latest round's results at the nearest counts, on this chip or the most like it."""
        like = self.forecaster.nearest_chip(self.chips[chip])
        cells = sorted(
            (c for c in self.cells if c["accelerator"] == like), key=lambda c: c["years"]
        )
        latest = {cell["accelerator_count"]: cell for cell in cells}
        return [latest[n] for n in sorted(latest, key=lambda n: abs(log(n / count)))[:_NEAREST]]

    def evidence(self, chip: str) -> tuple[int, int]:
        """Its results on this workload, and on all."""
        here = sum(cell["result_count"] for cell in self.cells if cell["accelerator"] == chip)
        return here, self.chips[chip]["result_count"] or 0

    def _query(self, chip: str, count: int) -> Row:
        newest = max(self.cells, key=lambda c: (c["years"], c["peak_tflops"] or 0))
        like = self.forecaster.latest.get(chip, newest)
        traits = {trait: self.chips[chip][trait] for trait in _TRAITS}
        return like | traits | {"accelerator_count": count}

    def _implied_batch(self, query: Row) -> int | None:
        if self.model == "time":
            return None
        count = query["accelerator_count"]
        stated = (cell for cell in self.cells if cell["global_batch_size"])
        like = min(stated, key=lambda c: abs(log(c["accelerator_count"] / count)), default=None)
        return (
            round(like["global_batch_size"] * count / like["accelerator_count"]) if like else None
        )

    def _as_measured(self, query: Row, width: float) -> tuple[float, float]:
        """A team will run on the very system that it measured, so no curve knows better."""
        keys = ("accelerator", "accelerator_count")
        (cell,) = (c for c in self.cells if all(c[key] == query[key] for key in keys))
        spread = cell["run_spread"]
        # The spread is itself from few runs, so it is given more room than 1.64 would.
        margin = width * TUNED.result_noise if spread is None else max(3 * spread, _LEAST_MARGIN)
        return log(cell["job_minutes"]), margin

    def _prediction(self, query: Row, mean: float, deviation: float) -> Prediction:
        basis = self.forecaster.basis(query)
        public = "new_chip" if basis == "new_chip" else "seen_chip"
        situation = "own_workload" if self.is_own else public
        (width,) = (row for row in self.widths if row["situation"] == situation)
        margin = width["width"] * deviation
        if self.is_own and basis == "measured":
            mean, margin = self._as_measured(query, width["width"])
        elif self.is_own:
            margin += self.misfit
        batch = self._implied_batch(query)
        return Prediction(exp(mean), exp(margin), basis, batch, width["predictions"])
