"""Clusters results with k-means, and measures how stable the clusters are."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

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
        tables = [_shared(tried[count], labels, count) for labels in _resampled(points, count)]
    agreement = np.mean([adjusted_rand_index(shared) for shared in tables])
    overlaps = np.mean([_overlaps(shared) for shared in tables], axis=0)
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
    """All points' labels under the clusters of each bootstrap sample."""
    random = np.random.default_rng(0)
    distinct = np.unique(points, axis=0, return_inverse=True)[1]
    samples = (random.integers(len(points), size=len(points)) for _ in range(RESAMPLES))
    fits = (
        _fit(points[rows], min(count, len(set(distinct[rows].tolist()))), starts=3)
        for rows in samples
    )
    return [cdist(points, fit.cluster_centers_).argmin(axis=1) for fit in fits]


def _shared(labels: Codes, others: Codes, count: int) -> Codes:
    """How many points each cluster has in common with each cluster of `others`."""
    return np.bincount(labels * count + others, minlength=count**2).reshape(count, count)


def adjusted_rand_index(shared: Codes) -> float:
    """As scikit-learn's, whose checks of its input take as long as the clustering."""
    sizes = shared, shared.sum(axis=1), shared.sum(axis=0), shared.sum()
    in_both, in_one, in_other, pairs = (int((n * (n - 1)).sum()) for n in sizes)
    by_chance, most = in_one * in_other / pairs, (in_one + in_other) / 2
    return 1 if in_both == most else (in_both - by_chance) / (most - by_chance)


def _overlaps(shared: Codes) -> Floats:
    """Jaccard's index of each cluster with the other one that is most like it."""
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    overlaps: Floats = (shared / either).max(axis=1)
    return overlaps
