"""Describes, names and ranks each workload's clusters of similar results."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.spatial import KDTree

from trainrank.arrays import Floats
from trainrank.models.columns import Columns
from trainrank.models.ranking.kmeans import POINTS_PER_CLUSTER, ClusterCount, cluster
from trainrank.models.ranking.standard import sets_the_standard
from trainrank.rows import Values
from trainrank.schemas.rankings import CLUSTERS, RANKED_CLUSTERS
from trainrank.text import figure
from trainrank.validation import as_table

_AXES = ["accelerator_count", "job_minutes", "job_accelerator_minutes"]
# A name describes this share of a large cluster, and all of a small one.
_NAMED_SHARE = 0.8
_LARGE = 20


@dataclass(frozen=True)
class Clusters:
    """The rows of the table clusters, and the name of each result's cluster by result id."""

    profiles: pd.DataFrame
    names: dict[str, str]


def find_clusters(results: pd.DataFrame, wanted: ClusterCount) -> Clusters:
    """Clusters each workload's results, leaving out those without accelerators.

    An unverified result of a benchmark only joins the cluster of the verified one nearest to it.
    """
    profiles = []
    names: dict[str, str] = {}
    results = results[results.accelerator_count > 0]
    marked = Columns.of(results.assign(is_standard=sets_the_standard(results)))
    for workload, every in marked.groups("workload"):
        rows, guests = (every.take(every["is_standard"] == flag) for flag in (1, 0))
        found = cluster(_logs(rows), wanted)
        members = [rows.take(found.labels == label) for label in range(len(found.stability))]
        shared = {
            "workload": workload,
            "agreement": found.agreement,
            "silhouette": found.silhouette,
            "preferred_count": found.preferred_count,
            "preferred_silhouette": found.preferred_silhouette,
            "reason": _reason(len(members), wanted),
        }
        for some, name, stability in zip(members, _names(members), found.stability, strict=True):
            profiles.append({**shared, **_profile(some), "cluster": name, "stability": stability})
            names |= dict.fromkeys(some["result_id"], name)
        _, nearest = KDTree(_logs(rows)).query(_logs(guests))
        joined = [names[result_id] for result_id in rows["result_id"][nearest]]
        names |= dict(zip(guests["result_id"], joined, strict=True))
    return Clusters(as_table(CLUSTERS, profiles), names)


def _logs(results: Columns) -> Floats:
    logs: Floats = np.log([results[name] for name in _AXES]).T
    return logs


def rank_clusters(ranked: pd.DataFrame) -> pd.DataFrame:
    """Ranks the clusters by the median score of their results."""
    keys = ["workload", "objective", "cluster"]
    rows = [
        {**dict(zip(keys, key, strict=True)), **_median(np.sort(scores.to_numpy(float)))}
        for key, scores in ranked[sets_the_standard(ranked)].groupby(keys).score
    ]
    medians = pd.DataFrame(rows, columns=list(RANKED_CLUSTERS.columns))
    medians = medians.sort_values(["score", *keys])
    return medians.assign(rank=medians.groupby(keys[:2]).cumcount() + 1)


def _median(ordered: Floats) -> Values:
    """The median and its 95% interval from order statistics, which needs at least six values."""
    outside = _outside(len(ordered))
    ends = {"score_low": ordered[outside - 1], "score_high": ordered[-outside]} if outside else {}
    return {"score": np.median(ordered), "result_count": len(ordered), **ends}


@cache
def _outside(count: int) -> int:
    return int(stats.binom.ppf(0.025, count, 0.5))


def _reason(count: int, wanted: ClusterCount) -> str | None:
    is_short = count < (2 if wanted == "auto" else wanted)
    return f"at most one for every {POINTS_PER_CLUSTER} distinct results" if is_short else None


def _profile(rows: Columns) -> Values:
    counts = rows["accelerator_count"]
    return {
        "result_count": len(rows),
        "accelerators": _commonest(rows["accelerator"]),
        "fewest_accelerators": counts.min(),
        "most_accelerators": counts.max(),
        "median_accelerators": np.median(counts),
        "median_job_minutes": np.median(rows["job_minutes"]),
        "median_job_accelerator_minutes": np.median(rows["job_accelerator_minutes"]),
    }


def _names(members: list[Columns]) -> list[str]:
    """Names each cluster by the shortest of its possible names that no other cluster has."""
    choices = [_possible_names(rows) for rows in members]
    taken = Counter(name for names in choices for name in dict.fromkeys(names))
    return [next(name for name in names if taken[name] == 1) for names in choices]


def _possible_names(rows: Columns) -> list[str]:
    counts = _usual_counts(rows)
    generations = np.where(rows.known("architecture"), rows["architecture"], rows["accelerator"])
    by_generation = f"{counts} × {_commonest(generations)}"
    return [
        by_generation,
        f"{counts} × {_commonest(rows['accelerator'])}",
        f"{by_generation}, {figure(np.median(rows['job_minutes']))} min",
        f"{by_generation}, like {rows['result_id'].min()}",
    ]


def _usual_counts(rows: Columns) -> str:
    tail = (1 - _share_named(len(rows))) / 2
    ends = np.quantile(rows["accelerator_count"].astype(int), [tail, 1 - tail], method="nearest")
    return "–".join(dict.fromkeys(f"{end:,}" for end in ends))


def _share_named(size: int) -> float:
    return _NAMED_SHARE if size >= _LARGE else 1


def _commonest(names: NDArray[Any]) -> str:
    counts = Counter(sorted(filter(None, names)))
    ordered = dict(counts.most_common())
    enough = (_share_named(len(names)) - 1e-9) * counts.total()
    needed = sum(running < enough for running in accumulate(ordered.values())) + 1
    return ", ".join([*ordered][: min(needed, 2)]) + (" etc." if needed > 2 else "")
