-- One row per rejected file, line or value: what reading refused, and results without a score.
with successes as (
    select
        result_id,
        count(*) as run_count
    from stg_runs
    where status = 'success'
    group by result_id
),

unscored as (
    select
        results.source,
        results.suite,
        results.round,
        round_file(results.round, results.path) as file,
        case
            when not results.has_system
                then format(
                    'no usable system file {}/systems/{}.json',
                    results.submitter,
                    results.system_file
                )
            else format(
                'no score: {} of {} logs succeeded; {} needs {}',
                coalesce(successes.run_count, 0),
                results.log_count,
                rules.workload,
                rules.successes_needed
            )
        end as reason
    from stg_results as results
    inner join result_workloads as rules on results.result_id = rules.result_id
    left join successes on results.result_id = successes.result_id
    anti join scores on results.result_id = scores.result_id
)

select  -- noqa: AM07
    rejected.source,
    rounds.suite,
    rounds.round,
    rejected.file,
    rejected.line,
    rejected.reason
from source_rejections as rejected
left join stg_rounds as rounds on rejected.source = rounds.source and rejected.item = rounds.item
union all by name
select * from unscored
union all by name
select
    'inhouse' as source,
    inbox_file(file) as file,
    line,
    reason
from inhouse_rejections
union all by name
select
    'connected' as source,
    file,
    line,
    reason
from incomplete_runs
