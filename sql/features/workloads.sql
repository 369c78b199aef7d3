-- One row per workload that has results, with the measure by which they are compared.
-- Runs that stop at a target are compared by time. Others may differ in length, so throughput
-- comes first, unless more of them have a time.
select
    results.workload,
    min(rules.title) as title,
    bool_or(rules.is_benchmark) as is_benchmark,
    case
        when bool_and(results.to_target and results.minutes is not null) then 'minutes'
        when
            count(results.tokens_per_second)
            >= greatest(count(results.samples_per_second), count(results.minutes))
            then 'tokens_per_second'
        when count(results.samples_per_second) >= count(results.minutes) then 'samples_per_second'
        else 'minutes'
    end as measure,
    job_size(measure) as job_size,
    arg_min(results.round, round_order(results.round)) as first_round,
    arg_max(results.round, round_order(results.round)) as last_round,
    count(*) as result_count,
    count_if(results.source = 'inhouse') as inhouse_count
from results
inner join result_workloads as rules on results.result_id = rules.result_id
group by results.workload
