-- One row per result of a workload whose site is known, the fastest last.
select
    results.*,
    scores.job_minutes,
    scores.relative_error * sqrt(results.run_count) as run_spread
from results
inner join result_scores as scores on results.result_id = scores.result_id
where results.workload = $workload and scores.objective = 'time' and results.site is not null
order by scores.job_minutes desc, results.result_id asc
