-- One row per dated, sound in-house run, for the search for slowdowns. A result's id would not do
-- to group them, since it changes with the driver and the other facts that may explain a slowdown.
with sound as (
    select
        runs.*,
        -- A cap at the TDP is no cap.
        if(runs.power_cap_w >= results.tdp_w, null, runs.power_cap_w) as lowered_cap_w,
        -- These part runs even where only some state them.
        stable_hash(struct_pack(
            workload := runs.workload,
            accelerator := runs.accelerator,
            accelerator_count := runs.accelerator_count,
            variant := runs.variant,
            power_cap_w := lowered_cap_w,
            clock_mhz := runs.clock_mhz
        )) as family
    from inhouse_runs as runs
    left join results on runs.result_id = results.result_id
    where
        runs.status = 'success'
        and runs.started_at is not null
        and (runs.implausible is null or runs.confirmed)
        and coalesce(
            runs.tokens_per_second, runs.samples_per_second, runs.step_time_s, runs.minutes
        ) is not null
)

select
    run_id,
    result_id,
    workload,
    accelerator,
    accelerator_count,
    site,
    started_at,
    tokens_per_second,
    samples_per_second,
    step_time_s,
    minutes,
    family,
    -- What else the team chose. A run that leaves one unknown may still join those that state it.
    json_merge_patch('{}', to_json(struct_pack(
        variant, clock_mhz, division, node_count, provider, base_model, training_task, parameters,
        dataset, sequence_length, optimizer, global_batch_size, micro_batch_size,
        gradient_accumulation, activation_checkpointing, data_parallel, tensor_parallel,
        pipeline_parallel, context_parallel, expert_parallel, sharding,
        power_cap_w := lowered_cap_w,
        system := if(provider is null, site, null),
        precision := coalesce(plain_precision(precision), lower(precision))
    )))::varchar as settings,
    -- Whole times compare only where this is equal.
    if(to_target, 'to target', concat(epochs, ' epochs, ', steps, ' steps')) as work,
    -- What may have changed without the team's choosing.
    json_merge_patch('{}', to_json(struct_pack(
        driver_version, cuda_version, cuda_driver_version, rocm_version, framework,
        framework_version, container_version, cudnn_version, nccl_version, kernel_version,
        operating_system, hypervisor, hosts, system, host_processor, host_processors_per_node,
        host_processor_cores, host_memory_gb, network_fabric, network_gbit_s, cooling,
        stated_power_w, link_gb_s, pcie_generation, host_link_gb_s
    )))::varchar as facts,
    coalesce(other, '{}') as other
from sound
