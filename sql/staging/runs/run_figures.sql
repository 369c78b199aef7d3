-- One row per successful in-house run, with just the figures by which its plausibility is judged.
select
    runs.run_id,
    runs.workload,
    runs.benchmark,
    runs.accelerator,
    limits.variants,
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
    coalesce(runs.tdp_w, limits.tdp_w) as tdp_w,
    runs.step_time_s,
    runs.global_batch_size,
    runs.host_settings is not null as is_recorded
from stg_inhouse_runs as runs
left join accelerator_limits as limits on runs.accelerator = limits.accelerator
where runs.status = 'success'
