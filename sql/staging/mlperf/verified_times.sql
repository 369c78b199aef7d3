-- One row per benchmark, accelerator and count: the times that verified results took there.
-- In-house runs are held against these before any result is scored, so they are runs' medians.
with timed as (
    select
        result_id,
        median(minutes) as minutes
    from stg_mlperf_runs
    where status = 'success'
    group by result_id
),

named as (
    select
        coalesce(workloads.name, results.benchmark) as workload,
        matched.accelerator,
        matched.variants,
        results.accelerator_count,
        timed.minutes
    from stg_mlperf_results as results
    inner join timed on results.result_id = timed.result_id
    inner join accelerator_spellings as matched
        on
            results.spelling = matched.spelling
            and results.stated_memory_gb is not distinct from matched.stated_memory_gb
            and matched.stated_tdp_w is null
    left join catalog_workloads as workloads
        on is_filed_as(workloads, results.benchmark, results.round)  -- noqa: RF02
    where results.division = 'closed' and results.accelerator_count > 0 and timed.minutes > 0
    qualify row_number() over (partition by results.result_id order by workloads.priority desc) = 1
)

select
    workload,
    accelerator,
    list_sort(list_distinct(flatten(list(variants)))) as variants,
    accelerator_count,
    min(minutes) as least_minutes,
    max(minutes) as most_minutes,
    count(*) as result_count
from named
group by workload, accelerator, accelerator_count
