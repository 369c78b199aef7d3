-- One row per cell that a workload's predictions rest on, with its fastest result's time and date.
select
    cells.*,
    job_minutes(
        workloads.measure, results.minutes, results.tokens_per_second, results.samples_per_second
    ) as fastest_minutes,
    coalesce(
        rounds.measured_at,
        (
            select max(runs.started_at) from runs
            where runs.result_id = cells.result_id
        )
    ) as measured_at
from prediction_cells as cells
inner join workloads on cells.workload = workloads.workload
inner join results on cells.result_id = results.result_id
left join rounds on results.suite = rounds.suite and results.round = rounds.round
where cells.workload = $workload
order by cells.accelerator, cells.accelerator_count, cells.round
