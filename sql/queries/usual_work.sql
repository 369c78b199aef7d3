-- One row: how many standard jobs a workload's runs usually train on; null if none has a time.
select median(results.minutes / scores.job_minutes) as jobs
from results
inner join result_scores as scores on results.result_id = scores.result_id
where results.workload = $workload and scores.objective = 'time'
