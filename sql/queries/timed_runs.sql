-- One row per run of these results, with its time for the workload's job, if it has that measure.
select
    runs.run_id,
    runs.result_id,
    runs.status,
    runs.samples_per_second,
    runs.tokens_per_second,
    stated.other,
    job_minutes(workloads.measure, runs.minutes, runs.tokens_per_second, runs.samples_per_second)
        as job_minutes
from runs
inner join results on runs.result_id = results.result_id
inner join workloads on results.workload = workloads.workload
left join inhouse_runs as stated on runs.run_id = stated.run_id
where runs.result_id in $ids
order by runs.run_id
