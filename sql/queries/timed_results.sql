-- One row per result that has a time, for the queries of `compare` to choose from.
-- Published results on processors alone are left out, as those are of no like hardware.
select
    results.*,
    results as settings,  -- noqa: RF02
    scores.job_minutes,
    scores.relative_error,
    workloads.measure,
    coalesce(results.division, 'closed') = 'closed' and results.refiled_of is null as is_comparable
from results
inner join result_scores as scores on results.result_id = scores.result_id
inner join workloads on results.workload = workloads.workload
where scores.objective = 'time' and (results.accelerator_count > 0 or results.source = 'inhouse')
