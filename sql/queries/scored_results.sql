-- One row per score that a workload has for an objective, with its result, the best first.
select
    scores.*,
    ranked.cluster,
    workloads.measure,
    results.* exclude (result_id, workload)  -- noqa: RF02
from result_scores as scores
inner join results on scores.result_id = results.result_id
inner join workloads on scores.workload = workloads.workload
left join ranked_configurations as ranked
    on scores.result_id = ranked.result_id and scores.objective = ranked.objective
where scores.workload = $workload and scores.objective = $objective
order by scores.position
