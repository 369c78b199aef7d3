"""The Gaussian process behind the predictions, solved one workload at a time.

Workloads share only a few linear effects, so no matrix is larger than one workload's cells.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.prior import (
    Hyperparameters,
    Points,
    as_points,
    covariance,
    shared_prior,
)

# Degrees of freedom of the Student's t noise, under which a badly tuned result bends no curve.
TAIL_DEGREES = 3
_REWEIGHTINGS = 2
TUNED = Hyperparameters()


@dataclass(frozen=True)
class Effects:
    """The shared effects, as a normal distribution."""

    names: list[str] = field(default_factory=list)
    mean: Floats = field(default_factory=lambda: np.zeros(0))
    covariance: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    def including(self, names: Iterable[str], tuning: Hyperparameters) -> "Effects":
        """The effects with these names added, each new one at its prior."""
        new, known = sorted(set(names) - set(self.names)), len(self.names)
        if not new:
            return self
        means, deviations = np.array([shared_prior(n, tuning) for n in new]).reshape(-1, 2).T
        joint = np.diag(np.concatenate([np.zeros(known), deviations**2]))
        joint[:known, :known] = self.covariance
        return Effects(self.names + new, np.concatenate([self.mean, means]), joint)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def matrix(self, points: Points) -> Floats:
        """The points' features, with a column for each effect. It must have one for them all."""
        matrix = np.zeros((len(points.matrix), len(self.names)))
        matrix[:, [self._places[name] for name in points.features]] = points.matrix
        return matrix


@dataclass(frozen=True)
class Block:
    """One workload's part of the process: its cells as arrays. Outliers have weights below 1."""

    points: Points
    outcome: Floats
    result_counts: Floats
    weights: Floats
    # The covariance of its points, before any result is seen.
    prior: Floats
    tuning: Hyperparameters = TUNED

    @classmethod
    def of(cls, cells: list[Cell], tuning: Hyperparameters = TUNED) -> "Block":
        values = np.array([[c.job_minutes, c.result_count, c.weight or 1] for c in cells])
        points = as_points([cell.configuration for cell in cells])
        prior = covariance(points, points, tuning)
        return cls(points, np.log(values[:, 0]), values[:, 1], values[:, 2], prior, tuning)

    @cached_property
    def noise(self) -> Floats:
        return self.tuning.round_noise**2 + self.tuning.result_noise**2 / self.result_counts

    @property
    def covariance(self) -> Floats:
        return self.prior + np.diag(self.noise / self.weights)

    @cached_property
    def inverse(self) -> Floats:
        return np.linalg.inv(self.covariance).astype(float)

    @cached_property
    def level(self) -> float:
        """The mean log time. It is taken off first, because the workloads' units are arbitrary."""
        return float(self.outcome.mean())

    def residuals(self, effects: Effects) -> Floats:
        return self.outcome - self.level - effects.matrix(self.points) @ effects.mean

    def reweighted(self, effects: Effects) -> "Block":
        variance = self.noise / self.weights
        misses = variance * (self.inverse @ self.residuals(effects))
        expected = misses**2 + variance - variance**2 * np.diag(self.inverse)
        weights = (TAIL_DEGREES + 1) / (TAIL_DEGREES + expected / self.noise)
        return replace(self, weights=weights)

    def predict(self, effects: Effects, points: Points) -> tuple[Floats, Floats]:
        """A new log time's mean and standard deviation, given effects fitted on this block."""
        effects = effects.including([*points.features, *self.points.features], self.tuning)
        wanted, near = effects.matrix(points), covariance(points, self.points, self.tuning)
        weights = near @ self.inverse
        unexplained = wanted - weights @ effects.matrix(self.points)
        variance = (
            np.diag(covariance(points, points, self.tuning))
            - (weights * near).sum(axis=1)
            + ((unexplained @ effects.covariance) * unexplained).sum(axis=1)
        )
        noise = self.tuning.round_noise**2 + self.tuning.result_noise**2
        mean = self.level + wanted @ effects.mean + weights @ self.residuals(effects)
        return mean, np.sqrt(np.maximum(variance, 0) + noise)


def updated(effects: Effects, block: Block, *, forget: bool = False) -> Effects:
    """The effects after one more block. With `forget`, it undoes that update.

    As `posterior`, in the form that solves for the block's few cells and not for the many effects.
    """
    effects = effects.including(block.points.features, block.tuning)
    matrix = effects.matrix(block.points)
    shared = matrix @ effects.covariance
    gain = np.linalg.solve(shared @ matrix.T + (-1 if forget else 1) * block.covariance, shared).T
    mean = effects.mean + gain @ block.residuals(effects)
    return Effects(effects.names, mean, effects.covariance - gain @ shared)


def posterior(effects: Effects, blocks: list[Block]) -> Effects:
    """The posterior of the effects after these blocks."""
    if not blocks:
        return effects
    effects = effects.including(
        (name for b in blocks for name in b.points.features), blocks[0].tuning
    )
    precision, pull = np.linalg.inv(effects.covariance), np.zeros(len(effects.names))
    for block in blocks:
        matrix = effects.matrix(block.points)
        weighted = matrix.T @ block.inverse
        precision += weighted @ matrix
        pull += weighted @ block.residuals(effects)
    joint = np.linalg.inv((precision + precision.T) / 2).astype(float)
    return Effects(effects.names, effects.mean + joint @ pull, joint)


def fit(blocks: dict[str, Block]) -> tuple[Effects, dict[str, Block]]:
    """Fits the shared effects, and returns them with the blocks, their outliers weighted down."""
    effects = posterior(Effects(), list(blocks.values()))
    for _ in range(_REWEIGHTINGS):
        blocks = {name: block.reweighted(effects) for name, block in blocks.items()}
        effects = posterior(Effects(), list(blocks.values()))
    return effects, blocks
