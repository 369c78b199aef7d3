-- One row per result that has its workload's measure, with what one and the same job takes on it:
-- training to the target, or on a billion tokens or a million samples.
with jobs as (
    select
        results.*,
        workloads.measure,
        workloads.is_benchmark,
        job_minutes(
            workloads.measure, results.minutes, results.tokens_per_second,
            results.samples_per_second
        ) as job_minutes,
        if(
            workloads.measure = 'minutes',
            results.minutes_sd / results.minutes,
            results.throughput_spread
        ) as spread,
        coalesce(
            results.energy_kj / results.minutes,
            results.average_power_w * results.accelerator_count * 60 / 1000
        ) as kj_per_minute,
        case
            when kj_per_minute is not null then coalesce(results.energy_scope, 'accelerators')
        end as scope
    from results
    inner join workloads on results.workload = workloads.workload
    where job_minutes is not null
),

tallied as (
    select
        workload,
        is_verified,
        is_benchmark,
        spread,
        scope,
        count(scope) over (partition by workload, scope) as scope_count
    from jobs
),

typical as (
    select
        workload,
        -- A team's own runs must not move the ties among a benchmark's verified results.
        coalesce(median(spread) filter (where is_verified), median(spread)) as spread,
        -- A whole system's energy does not compare with that of its accelerators alone.
        if(bool_or(is_benchmark), 'system', first(scope order by scope_count desc, scope asc))
            as scope
    from tallied
    group by workload
)

select
    jobs.*,
    jobs.job_minutes * nullif(jobs.accelerator_count, 0) as job_accelerator_minutes,
    if(jobs.scope = typical.scope, jobs.kj_per_minute * jobs.job_minutes, null) as job_energy_kj,
    -- A few runs often agree by luck, so no result counts as steadier than its workload.
    -- A benchmark's score drops its slowest run, so one stalled run must not widen it without end.
    least(greatest(jobs.spread, typical.spread), if(jobs.is_benchmark, 3 * typical.spread, null))
    / sqrt(jobs.run_count) as relative_error
from jobs
inner join typical on jobs.workload = typical.workload
order by jobs.result_id
