-- One row per dated, sound in-house run, for the search for slowdowns. A result's id would not do
-- to group them, since it changes with the driver and the other facts that may explain a slowdown.
with sound as (
    select
        runs.*,
        -- A cap at the TDP is no cap.
        if(runs.power_cap_w >= results.tdp_w, null, runs.power_cap_w) as lowered_cap_w
    from inhouse_runs as runs
    left join results on runs.result_id = results.result_id
    where
        runs.status = 'success'
        and runs.started_at is not null
        and (runs.implausible is null or runs.confirmed)
        and coalesce(
            runs.tokens_per_second, runs.samples_per_second, runs.step_time_s, runs.minutes
        ) is not null
),

described as (
    select
        *,
        -- These part runs even where only some state them.
        struct_pack(
            workload, accelerator, accelerator_count, variant,
            power_cap_w := lowered_cap_w,
            clock_mhz := clock_mhz
        ) as family,
        -- What else the team chose. A run that leaves one unknown may join those that state it.
        struct_pack(
            variant, clock_mhz, division, node_count, provider, base_model, training_task,
            parameters, dataset, sequence_length, optimizer, global_batch_size, micro_batch_size,
            gradient_accumulation, activation_checkpointing, data_parallel, tensor_parallel,
            pipeline_parallel, context_parallel, expert_parallel, sharding,
            power_cap_w := lowered_cap_w,
            system := if(provider is null, site, null),
            precision := coalesce(plain_precision(precision), lower(precision))
        ) as settings,
        -- What may have changed without the team's choosing.
        struct_pack(
            driver_version, cuda_version, cuda_driver_version, rocm_version, framework,
            framework_version, container_version, cudnn_version, nccl_version, kernel_version,
            operating_system, hypervisor, hosts, system, host_processor, host_processors_per_node,
            host_processor_cores, host_memory_gb, network_fabric, network_gbit_s, cooling,
            stated_power_w, link_gb_s, pcie_generation, host_link_gb_s
        ) as facts
    from sound
),

-- Writing JSON is most of the work, so it is done once for all runs that are alike.
texts as (
    select
        stable_hash(family) as family_key,
        stated_json(settings) as settings_text,
        stated_json(facts) as facts_text,
        list(run_id) as run_ids
    from described
    group by family, settings, facts
),

members as (
    select
        *,
        unnest(run_ids) as run_id
    from texts
)

select
    runs.run_id,
    runs.result_id,
    runs.workload,
    runs.accelerator,
    runs.accelerator_count,
    runs.site,
    runs.started_at,
    runs.tokens_per_second,
    runs.samples_per_second,
    runs.step_time_s,
    runs.minutes,
    members.family_key as family,
    members.settings_text as settings,
    -- Whole times compare only where this is equal.
    if(runs.to_target, 'to target', concat(runs.epochs, ' epochs, ', runs.steps, ' steps')) as work,
    members.facts_text as facts,
    coalesce(runs.other, '{}') as other
from inhouse_runs as runs
inner join members on runs.run_id = members.run_id
