"""From results to their clusters, their scores and the ranks of both."""

import pandas as pd

from trainrank.models.ranking.clusters import find_clusters, rank_clusters
from trainrank.models.ranking.kmeans import Wanted
from trainrank.models.ranking.scores import rank_configurations, score_results


def cluster_and_rank(
    tables: dict[str, pd.DataFrame], wanted: Wanted, doubling_efficiency: float
) -> dict[str, pd.DataFrame]:
    comparable = tables["comparable_results"]
    clusters = find_clusters(comparable, wanted)
    scores = score_results(tables["measured_results"], tables["result_costs"], doubling_efficiency)
    clustered = comparable.assign(cluster=comparable.result_id.map(clusters.names))
    ranked = rank_configurations(scores, clustered)
    return {
        "clusters": clusters.profiles,
        "ranked_clusters": rank_clusters(ranked),
        "result_scores": scores,
        "ranked_configurations": ranked,
    }
