-- One row per result of either source. An in-house one needs a run that succeeded.
with counts as (
    select
        result_id,
        count(*) filter (where status != 'unfinished' or scaling_factor is not null) as log_count,
        count_if(status = 'success')::bigint as success_count,
        min(run_id) filter (where status = 'success') as first_run_id
    from stg_runs
    where source = 'inhouse' and result_id is not null
    group by result_id
)

select
    'mlperf' as source,
    true as to_target,
    *
from stg_mlperf_results
union all by name
select  -- noqa: AM07
    'inhouse' as source,
    runs.file as path,
    true as has_system,
    runs.stated_accelerator as spelling,
    runs.memory_gb as stated_memory_gb,
    counts.log_count,
    counts.success_count,
    case
        when runs.accelerator_count % runs.node_count = 0
            then runs.accelerator_count // runs.node_count
    end as accelerators_per_node,
    runs.* exclude (
        minutes, samples_per_second, tokens_per_second, mfu, average_power_w,  -- noqa: RF02
        energy_kj, energy_scope, final_loss, final_quality, quality_metric, other,  -- noqa: RF02
        is_benchmark  -- noqa: RF02
    ) replace (
        coalesce(runs.scaling_factor, 1) as scaling_factor,
        if(runs.to_target, null, runs.epochs) as epochs,
        if(runs.to_target, null, runs.steps) as steps
    )
from counts
inner join stg_inhouse_runs as runs on counts.first_run_id = runs.run_id
