-- One row per observation of a regression: a verified result, or a successful in-house run.
-- Only a run's own measures are here; its result has the rest.
with own_runs as (
    select
        runs.*,
        stated.workload,
        stated.other,
        -- Where a team gives one name with other specifications, it varied these on purpose.
        min(stated.accelerator) over (partition by stated.stated_accelerator) as accelerator
    from runs
    inner join inhouse_runs as stated on runs.run_id = stated.run_id
    inner join comparable_results on runs.result_id = comparable_results.result_id
    where runs.status = 'success'
)

select
    result_id as observation,
    source,
    result_id,
    accelerator as chip,
    samples_per_second as throughput,
    minutes as time_to_train,
    samples_to_target,
    final_loss,
    null as other
from comparable_results
where is_verified
union all
select
    run_id as observation,
    'inhouse' as source,
    result_id,
    accelerator as chip,
    if(
        count(tokens_per_second) over alike >= count(samples_per_second) over alike,
        tokens_per_second,
        samples_per_second
    ) as throughput,
    minutes as time_to_train,
    samples_to_target,
    final_loss,
    other
from own_runs
window alike as (partition by workload)
order by observation
