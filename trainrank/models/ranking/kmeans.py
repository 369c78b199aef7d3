"""Clusters results with k-means, and measures how stable the clusters are."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from trainrank.arrays import Codes, Floats

ClusterCount = int | Literal["auto"]

POINTS_PER_CLUSTER = 4
RESAMPLES = 20
_MAX_TRIED = 8
_SILHOUETTE_ROWS = 2000
# A variable that varies by less than this, in logs, varies by noise, which scaling would blow up.
_MIN_SPREAD = 0.1


@dataclass(frozen=True)
class Clustering:
    """Each point's cluster. `stability` is a cluster's mean Jaccard index over the resamples."""

    labels: Codes
    stability: list[float | None]
    agreement: float | None = None
    silhouette: float | None = None
    preferred_count: int | None = None
    preferred_silhouette: float | None = None


def cluster(logs: Floats, wanted: ClusterCount) -> Clustering:
    """Clusters the rows. The result does not depend on their order."""
    order = np.lexsort(logs.T)
    points = logs[order]
    points = (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), _MIN_SPREAD)
    most = len(np.unique(points.round(6), axis=0)) // POINTS_PER_CLUSTER
    if most < 2 or wanted == 1:
        return Clustering(np.zeros(len(logs), np.intp), [None])
    asked = [] if wanted == "auto" else [min(wanted, most)]
    counts = {*range(2, min(most, _MAX_TRIED) + 1), *asked}
    with config_context(assume_finite=True, skip_parameter_validation=True):
        tried = {count: _fit(points, count, starts=10).labels_ for count in sorted(counts)}
        silhouettes = {count: _silhouette(points, labels) for count, labels in tried.items()}
        preferred = max(silhouettes, key=silhouettes.__getitem__)
        count = asked[0] if asked else preferred
        resampled = _resampled(points, count)
        # Stable clusters come out alike in many resamples.
        distinct, times = np.unique(resampled, axis=0, return_counts=True)
        scores = [adjusted_rand_score(tried[count], labels) for labels in distinct]
    agreement = np.average(scores, weights=times)
    overlaps = np.mean([_overlaps(tried[count], labels, count) for labels in resampled], axis=0)
    chosen = tried[count][np.argsort(order)].astype(np.intp)
    quality = overlaps.tolist(), float(agreement), silhouettes[count]
    return Clustering(chosen, *quality, preferred, silhouettes[preferred])


def _fit(points: Floats, count: int, starts: int) -> KMeans:
    return KMeans(count, n_init=starts, random_state=0).fit(points)


def _silhouette(points: Floats, labels: Codes) -> float:
    """The silhouette score, of a sample if there are many points: its cost is quadratic."""
    _, one_of_each = np.unique(labels, return_index=True)
    step = -(-len(points) // _SILHOUETTE_ROWS)
    rows = np.union1d(np.arange(0, len(points), step), one_of_each)
    return float(silhouette_score(points[rows], labels[rows]))


def _resampled(points: Floats, count: int) -> list[Codes]:
    """All points' labels under the clusters of each bootstrap sample, numbered as they appear."""
    random = np.random.default_rng(0)
    distinct = np.unique(points, axis=0, return_inverse=True)[1]
    samples = (random.integers(len(points), size=len(points)) for _ in range(RESAMPLES))
    fits = (
        _fit(points[rows], min(count, len(set(distinct[rows].tolist()))), starts=3)
        for rows in samples
    )
    return [pd.factorize(fit.predict(points))[0] for fit in fits]


def _overlaps(labels: Codes, others: Codes, count: int) -> Floats:
    """Jaccard's index of each cluster with the one of `others` that is most like it."""
    shared = np.bincount(labels * count + others, minlength=count**2).reshape(count, count)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    overlaps: Floats = (shared / either).max(axis=1)
    return overlaps
