"""Predicts one workload's times, with their intervals, from the published model."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, hypot, log

import numpy as np

from trainrank.models.intervals import Z_90
from trainrank.models.prediction.cells import Cell, Configuration, Traits
from trainrank.models.prediction.forecast import Forecaster
from trainrank.models.prediction.prior import as_points
from trainrank.models.prediction.process import TUNED, Block, Effects, updated
from trainrank.models.prediction.software import Speedup

# The intervals were measured a round ahead, and rounds are half a year apart.
_HORIZON_YEARS = 0.5
_NEAREST = 3
_MIN_MARGIN = 0.02


@dataclass(frozen=True)
class SharedEffect:
    """A row of prediction_effects."""

    effect_name: str
    estimate: float
    covariances: list[float]


def published_effects(rows: list[SharedEffect]) -> Effects:
    return Effects(
        [row.effect_name for row in rows],
        np.array([row.estimate for row in rows]),
        np.array([row.covariances for row in rows]).reshape(len(rows), len(rows)),
    )


@dataclass(frozen=True)
class Width:
    """A row of prediction_widths."""

    situation: str
    width: float
    predictions: int


@dataclass(frozen=True)
class Estimate:
    """A predicted time with its 90% interval."""

    job_minutes: float
    job_minutes_low: float
    job_minutes_high: float
    basis: str
    implied_batch: int | None
    backtested_on: int


@dataclass(frozen=True)
class Predictor:
    """Predicts a workload's standard job from its cells. `model` is "time" or "throughput"."""

    model: str
    cells: list[Cell]
    effects: Effects
    widths: list[Width]

    @property
    def is_own(self) -> bool:
        return self.cells[0].from_source == "inhouse"

    @cached_property
    def forecaster(self) -> Forecaster:
        block = Block.of(self.cells)
        effects = updated(self.effects, block) if self.is_own else self.effects
        return Forecaster(effects, block, self.cells)

    @cached_property
    def misfit(self) -> float:
        """The largest error, in logs, of the smooth fit to the workload's own cells."""
        block = self.forecaster.block
        fitted, _ = block.predict(self.forecaster.effects, block.points)
        return float(np.abs(fitted - block.outcome).max())

    def predict(self, hardware: list[tuple[Traits, int]]) -> list[Estimate]:
        """The time on each accelerator and count, with the software of its last round here."""
        newest = max(self.cells, key=lambda cell: (cell.years, cell.peak_tflops or 0))
        latest = self.forecaster.latest
        queries = [latest.get(t.accelerator, newest).on(t, count) for t, count in hardware]
        means, deviations = self.forecaster.forecast(queries)
        if not self.is_own:
            later = [replace(query, years=query.years + _HORIZON_YEARS) for query in queries]
            _, deviations = self.forecaster.block.predict(self.effects, as_points(later))
        return [self._estimate(*each) for each in zip(queries, means, deviations, strict=True)]

    def sped_up(self, now: Estimate, speedup: Speedup) -> Estimate:
        """The estimate for later software, in an interval that adds the doubt about its gain."""
        minutes = now.job_minutes / exp(speedup.mean)
        factor = exp(hypot(log(now.job_minutes_high / now.job_minutes), Z_90 * speedup.deviation))
        # Unlike a submitter, a team may keep its software, and then it gains nothing.
        slowest = max(minutes * factor, now.job_minutes_high if self.is_own else 0)
        return replace(
            now,
            job_minutes=minutes,
            job_minutes_low=minutes / factor,
            job_minutes_high=slowest,
            basis="projected" if now.basis == "measured" else now.basis,
        )

    def nearest(self, traits: Traits, count: int) -> list[Cell]:
        """The latest cells at the nearest counts, on this accelerator or the most like it."""
        like = self.forecaster.nearest_accelerator(traits).accelerator
        cells = sorted((c for c in self.cells if c.accelerator == like), key=lambda c: c.years)
        latest = {cell.accelerator_count: cell for cell in cells}
        return [latest[n] for n in sorted(latest, key=lambda n: abs(log(n / count)))[:_NEAREST]]

    def _implied_batch(self, count: int) -> int | None:
        stated = [
            (c.accelerator_count, c.global_batch_size) for c in self.cells if c.global_batch_size
        ]
        if self.model == "time" or not stated:
            return None
        nearest, batch = min(stated, key=lambda pair: abs(log(pair[0] / count)))
        return round(batch * count / nearest)

    def _cells_at(self, query: Configuration) -> list[Cell]:
        wanted = query.accelerator, query.count
        return [c for c in self.cells if (c.accelerator, c.accelerator_count) == wanted]

    def _within_results(self, query: Configuration, minutes: float) -> float:
        """The nearest time that is no faster than the best result, nor slower than every round.

        The model is smooth across counts and rounds, so by itself it can pass beyond them all.
        """
        cells = self._cells_at(query)
        fastest = min(cell.fastest_minutes or cell.job_minutes for cell in cells)
        return max(fastest, min(minutes, max(cell.job_minutes for cell in cells)))

    def _as_measured(self, query: Configuration, width: float) -> tuple[float, float]:
        """The measured time and its margin in logs, which beat any fit on a team's own system."""
        (cell,) = self._cells_at(query)
        spread = cell.run_spread
        # The spread is itself from few runs, so it is given more room than 1.64 would.
        margin = width * TUNED.result_noise if spread is None else max(3 * spread, _MIN_MARGIN)
        return cell.job_minutes, margin

    def _estimate(self, query: Configuration, mean: float, deviation: float) -> Estimate:
        basis = self.forecaster.basis(query)
        public = "new_chip" if basis == "new_chip" else "seen_chip"
        situation = "own_workload" if self.is_own else public
        (width,) = (row for row in self.widths if row.situation == situation)
        minutes, margin = exp(mean), width.width * deviation
        if self.is_own and basis == "measured":
            minutes, margin = self._as_measured(query, width.width)
        elif self.is_own:
            margin += self.misfit
        elif basis == "measured":
            minutes = self._within_results(query, minutes)
        interval = minutes / exp(margin), minutes * exp(margin)
        batch = self._implied_batch(query.count)
        return Estimate(minutes, *interval, basis, batch, width.predictions)
