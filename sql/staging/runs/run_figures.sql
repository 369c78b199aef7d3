-- One row per successful in-house run, with just the figures by which its plausibility is judged.
with names as (
    select
        matched.accelerator,
        any_value(matched.variants) as variants,
        -- A vague name gets the benefit of the doubt.
        max(listed.tdp_w) as tdp_w
    from accelerator_spellings as matched
    left join catalog_accelerators as listed on list_contains(matched.variants, listed.name)
    group by matched.accelerator
)

select
    runs.run_id,
    runs.workload,
    runs.benchmark,
    runs.accelerator,
    names.variants,
    nullif(runs.accelerator_count, 0) as accelerator_count,
    runs.node_count,
    coalesce(runs.tensor_parallel, 1)::double * coalesce(runs.pipeline_parallel, 1)
    * coalesce(runs.context_parallel, 1) * coalesce(runs.data_parallel, 1) as layout_count,
    runs.minutes,
    runs.samples_per_second,
    runs.tokens_per_second,
    runs.steps::double * runs.global_batch_size as samples,
    runs.sequence_length,
    runs.excess_mfu,
    runs.average_power_w,
    if(runs.energy_scope = 'accelerators', null, runs.energy_kj)
    * 1000 / (runs.minutes * 60 * nullif(runs.accelerator_count, 0)) as watts_by_energy,
    coalesce(runs.tdp_w, names.tdp_w) as tdp_w,
    runs.step_time_s,
    runs.global_batch_size,
    runs.host_settings is not null as is_recorded
from stg_inhouse_runs as runs
left join names on runs.accelerator = names.accelerator
where runs.status = 'success'
