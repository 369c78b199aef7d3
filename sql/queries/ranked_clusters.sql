-- One row per cluster of a workload, with its rank for an objective, the best first.
select
    ranked.*,
    clusters.* exclude (workload, cluster, result_count)  -- noqa: RF02
from ranked_clusters as ranked
inner join clusters on ranked.workload = clusters.workload and ranked.cluster = clusters.cluster
where ranked.workload = $workload and ranked.objective = $objective
order by ranked.rank
