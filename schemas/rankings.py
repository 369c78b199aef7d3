"""The published tables of ranking: scores, ranks, clusters and importance."""

from trainrank.schemas.columns import (
    FLAG,
    NUMBER,
    POSITIVE,
    SHARE,
    TEXT,
    WHOLE,
    borrow,
    column,
    one_of,
    table,
)
from trainrank.schemas.marts import RESULTS, WORKLOADS
from trainrank.schemas.prices import PRICES

_OBJECTIVES = ("balanced", "time", "efficiency", "cost", "energy")

RESULT_SCORES = table(
    "result_scores",
    "One row per result and objective, and for cost per provider; also open and re-filed results.",
    {
        **borrow(RESULTS, "workload"),
        "objective": column(
            TEXT, f"{', '.join(_OBJECTIVES)}.", one_of(*_OBJECTIVES), required=True
        ),
        **borrow(RESULTS, "result_id"),
        "score": column(
            NUMBER,
            "The objective's value; lower is better. A cost is in currency, an energy in kJ.",
            POSITIVE,
            required=True,
        ),
        "score_low": column(NUMBER, "Lower end of its 95% interval, from run-to-run noise."),
        "score_high": column(NUMBER, "Upper end of that interval."),
        "relative_error": column(NUMBER, "Standard error of the score, as a fraction of it."),
        "priced_by": column(TEXT, "For cost, the provider whose price it is."),
        **borrow(PRICES, "currency"),
        "job_minutes": column(
            NUMBER,
            "Time to the target, or by the measure for a billion tokens or a million samples.",
            POSITIVE,
            unit="min",
            required=True,
        ),
        "job_accelerator_minutes": column(
            NUMBER, "job_minutes times accelerator_count.", POSITIVE, unit="accelerator-min"
        ),
        "position": column(WHOLE, "Its place among the workload's scores for the objective."),
    },
)

RANKED_CONFIGURATIONS = table(
    "ranked_configurations",
    "One row per workload, objective and result; not the open division, and re-filed logs once.",
    {
        **borrow(RESULT_SCORES, "workload", "objective"),
        "rank": column(WHOLE, "Place, from 1 for the best.", POSITIVE, required=True),
        "tie_group": column(
            WHOLE, "Shared by results within noise of the group's first.", POSITIVE, required=True
        ),
        "is_pareto": column(
            FLAG,
            "Unbeaten on both time and accelerator-minutes; if verified, by the verified.",
            required=True,
        ),
        "cluster": column(TEXT, "Group of like results, by name; null on processors alone."),
        **RESULT_SCORES.remove_columns(["position"]).columns,
        **borrow(RESULTS, "accelerator", "accelerator_count", "minutes"),
        **borrow(RESULTS, "minutes_sd", "run_count", "accelerator_minutes"),
        **borrow(RESULTS, "round", "division", "availability", "submitter", "system"),
        **borrow(RESULTS, "source", "is_verified", "provider"),
        **borrow(WORKLOADS, "measure"),
        **borrow(RESULTS, "samples_per_second", "tokens_per_second", "throughput_spread"),
    },
    key=["workload", "objective", "rank"],
)

FEATURE_IMPORTANCE = table(
    "feature_importance",
    "One row per workload, outcome and group of correlated variables.",
    {
        **borrow(RESULTS, "workload"),
        "outcome": column(TEXT, "time or efficiency (accelerator-minutes).", required=True),
        "family": column(TEXT, "count, chip, host, network, round or settings; joined by +."),
        "variables": column(TEXT, "The variables that were shuffled together."),
        "importance": column(NUMBER, "Rise of the held-out mean squared error of the logarithm."),
        "importance_low": column(NUMBER, "Lower end of its 95% interval, over configurations."),
        "importance_high": column(NUMBER, "Upper end of that interval."),
        "share": column(NUMBER, "Its share of all positive importances.", SHARE),
        "held_out_r_squared": column(NUMBER, "Of the model, on configurations that it never saw."),
        "observations": column(WHOLE, "Results used.", POSITIVE, required=True),
        "configurations": column(WHOLE, "Groups of like results among them.", required=True),
        "reason": column(TEXT, "Why there are no figures, if there are none."),
    },
)

CLUSTERS = table(
    "clusters",
    "One row per workload and cluster of results that are alike in count, time and efficiency.",
    {
        **borrow(RESULTS, "workload"),
        "cluster": column(TEXT, "The counts and generations of most of it.", required=True),
        "result_count": column(WHOLE, "Results in it.", POSITIVE, required=True),
        "accelerators": column(TEXT, "Its commonest accelerators."),
        "fewest_accelerators": column(WHOLE, "The smallest accelerator_count.", POSITIVE),
        "most_accelerators": column(WHOLE, "The largest accelerator_count.", POSITIVE),
        "median_accelerators": column(NUMBER, "The median accelerator_count.", POSITIVE),
        "median_job_minutes": column(NUMBER, "The median job_minutes.", unit="min"),
        "median_job_accelerator_minutes": column(
            NUMBER, "The median job_accelerator_minutes.", unit="accelerator-min"
        ),
        "stability": column(
            NUMBER, "Mean Jaccard overlap with its best match in 20 resamples.", SHARE
        ),
        "agreement": column(NUMBER, "Adjusted Rand index of all the clusters with the resamples."),
        "silhouette": column(NUMBER, "How well all the clusters separate, from -1 to 1."),
        "preferred_count": column(WHOLE, "The number of clusters with the best silhouette."),
        "preferred_silhouette": column(NUMBER, "That silhouette."),
        "reason": column(TEXT, "Why there are fewer clusters than asked for, if there are."),
    },
    key=["workload", "cluster"],
)

RANKED_CLUSTERS = table(
    "ranked_clusters",
    "One row per workload, objective and cluster.",
    {
        **borrow(RANKED_CONFIGURATIONS, "workload", "objective", "rank"),
        **borrow(CLUSTERS, "cluster"),
        "score": column(NUMBER, "The median score of its results.", required=True),
        "score_low": column(NUMBER, "Lower end of its 95% interval; null under six results."),
        "score_high": column(NUMBER, "Upper end of that interval."),
        "result_count": column(WHOLE, "Its results that have that score.", required=True),
    },
    key=["workload", "objective", "rank"],
)

RANKING_TABLES = (CLUSTERS, RANKED_CLUSTERS, RESULT_SCORES, RANKED_CONFIGURATIONS)
