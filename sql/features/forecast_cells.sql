-- One row per workload, accelerator, count and round: the median of its results.
-- A team's results differ by the settings that it tried, so there the fastest stands for them.
with cells as (
    select
        * replace (
            if(source = 'inhouse', job_minutes, exp(median(ln(job_minutes)) over cell))
                as job_minutes,
            exp(median(ln(sample_minutes)) over cell) as sample_minutes,
            median(global_batch_size) over cell as global_batch_size
        ),
        if(source = 'inhouse', 1, count(*) over cell) as result_count,
        min(job_minutes) over cell as fastest_minutes
    from forecast_results
    window cell as (partition by workload, accelerator, accelerator_count, suite, round)
    qualify row_number() over (cell order by job_minutes, result_id) = 1
)

select * from cells
-- The fit takes the cube of a workload's cells, and the oldest add little.
qualify
    row_number() over (
        partition by workload order by years desc, hash(accelerator, accelerator_count) asc
    ) <= 500
order by workload, accelerator, accelerator_count, suite, round
