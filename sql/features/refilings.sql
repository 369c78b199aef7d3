-- One row per result whose runs another result filed first: same workload, same run times.
-- Within a round the copy with measured energy stands for the rest, so that it is not lost.
with timings as (
    select
        result_id,
        list_sort(list(distinct [start_ms, stop_ms])) as run_times
    from stg_runs
    where status = 'success' and source = 'mlperf'
    group by result_id
),

filings as (
    select
        results.result_id,
        first_value(results.result_id) over (
            partition by results.suite, rules.workload, timings.run_times
            order by round_order(results.round), scores.energy_kj is null, results.path
        ) as refiled_of
    from scores
    inner join timings on scores.result_id = timings.result_id
    inner join stg_results as results on scores.result_id = results.result_id
    inner join result_workloads as rules on scores.result_id = rules.result_id
)

select
    result_id,
    refiled_of
from filings
where result_id != refiled_of
