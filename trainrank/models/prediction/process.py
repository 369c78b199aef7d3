"""A Gaussian process, solved one workload at a time. Free of pandas, so that it answers at once.

Workloads share only a few linear effects, so no matrix is larger than one workload's cells.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.prediction.prior import (
    Points,
    Spreads,
    as_points,
    covariance,
    shared_prior,
)
from trainrank.rows import Row

# Of Student's t, under which a badly tuned submission is unusual but does not bend its curve.
TAIL_DEGREES = 3
_REWEIGHTINGS = 2
TUNED = Spreads()


@dataclass(frozen=True)
class Effects:
    """The shared effects, as a normal distribution."""

    names: list[str] = field(default_factory=list)
    mean: Floats = field(default_factory=lambda: np.zeros(0))
    covariance: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    def including(self, names: Iterable[str], spreads: Spreads) -> "Effects":
        """Effects that no result has shown yet keep their prior."""
        new, known = sorted(set(names) - set(self.names)), len(self.names)
        means, deviations = np.array([shared_prior(n, spreads) for n in new]).reshape(-1, 2).T
        joint = np.diag(np.concatenate([np.zeros(known), deviations**2]))
        joint[:known, :known] = self.covariance
        return Effects(self.names + new, np.concatenate([self.mean, means]), joint)

    def matrix(self, features: dict[str, Floats]) -> Floats:
        absent = np.zeros_like(features["scale"])
        return np.column_stack([features.get(name, absent) for name in self.names])


@dataclass(frozen=True)
class Block:
    """One workload's cells. A weight below 1 marks an outlier."""

    points: Points
    outcome: Floats
    result_counts: Floats
    weights: Floats
    spreads: Spreads = TUNED

    @classmethod
    def of(cls, cells: list[Row], outcome: str, spreads: Spreads = TUNED) -> "Block":
        values = np.array([[c[outcome], c["result_count"], c.get("weight") or 1] for c in cells])
        return cls(as_points(cells), np.log(values[:, 0]), values[:, 1], values[:, 2], spreads)

    @cached_property
    def features(self) -> dict[str, Floats]:
        return self.points.features()

    @cached_property
    def noise(self) -> Floats:
        return self.spreads.round_noise**2 + self.spreads.result_noise**2 / self.result_counts

    @cached_property
    def inverse(self) -> Floats:
        prior = covariance(self.points, self.points, self.spreads)
        return np.linalg.inv(prior + np.diag(self.noise / self.weights)).astype(float)

    @cached_property
    def level(self) -> float:
        """Taken off first, because the workloads' units are arbitrary."""
        return float(self.outcome.mean())

    def residuals(self, effects: Effects) -> Floats:
        return self.outcome - self.level - effects.matrix(self.features) @ effects.mean

    def reweighted(self, effects: Effects) -> "Block":
        variance = self.noise / self.weights
        misses = variance * (self.inverse @ self.residuals(effects))
        expected = misses**2 + variance - variance**2 * np.diag(self.inverse)
        weights = (TAIL_DEGREES + 1) / (TAIL_DEGREES + expected / self.noise)
        return Block(self.points, self.outcome, self.result_counts, weights, self.spreads)

    def predict(self, effects: Effects, points: Points) -> tuple[Floats, Floats]:
        """Mean and standard deviation of a new result's log. `effects` have seen this block."""
        features = points.features()
        effects = effects.including(features, self.spreads)
        wanted, near = effects.matrix(features), covariance(points, self.points, self.spreads)
        weights = near @ self.inverse
        unexplained = wanted - weights @ effects.matrix(self.features)
        variance = (
            np.diag(covariance(points, points, self.spreads))
            - (weights * near).sum(axis=1)
            + ((unexplained @ effects.covariance) * unexplained).sum(axis=1)
        )
        noise = self.spreads.round_noise**2 + self.spreads.result_noise**2
        mean = self.level + wanted @ effects.mean + weights @ self.residuals(effects)
        return mean, np.sqrt(np.maximum(variance, 0) + noise)


def learn(effects: Effects, blocks: list[Block], *, forget: bool = False) -> Effects:
    """The effects once these blocks are seen, or as they were before."""
    if not blocks:
        return effects
    effects = effects.including((name for b in blocks for name in b.features), blocks[0].spreads)
    precision, pull = np.linalg.inv(effects.covariance), np.zeros(len(effects.names))
    for block in blocks:
        matrix = effects.matrix(block.features)
        weighted = (-1 if forget else 1) * matrix.T @ block.inverse
        precision += weighted @ matrix
        pull += weighted @ block.residuals(effects)
    joint = np.linalg.inv((precision + precision.T) / 2).astype(float)
    return Effects(effects.names, effects.mean + joint @ pull, joint)


def fit(blocks: dict[str, Block]) -> tuple[Effects, dict[str, Block]]:
    """The shared effects, and the blocks with their outliers weighted down."""
    effects = learn(Effects(), list(blocks.values()))
    for _ in range(_REWEIGHTINGS):
        blocks = {name: block.reweighted(effects) for name, block in blocks.items()}
        effects = learn(Effects(), list(blocks.values()))
    return effects, blocks
