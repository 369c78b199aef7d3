-- One row per folder of logs, with its system as the catalog corrects it.
-- The system's columns are null where it has no usable file.
-- Where the file lists software per benchmark, a result has its own benchmark's.
with corrected as (
    select
        results.*,
        coalesce(corrections.system, results.system) as system_file,
        corrections.accelerator,
        corrections.node_count,
        corrections.accelerators_per_node,
        corrections.reason as correction
    from mlperf_results as results
    left join catalog_corrections as corrections
        on results.round = corrections.round and results.path glob corrections.results
    qualify
        row_number() over (
            partition by results.round, results.path order by corrections.priority desc
        ) = 1
)

select
    corrected.round || '-' || left(sha256(corrected.path), 10) as result_id,
    'training' as suite,
    corrected.round,
    corrected.path,
    corrected.submitter,
    corrected.system,
    corrected.system_file,
    lower(corrected.benchmark) as benchmark,
    corrected.scaling_factor,
    corrected.log_count,
    corrected.correction,
    systems.path is not null as has_system,
    coalesce(corrected.accelerator, systems.stated_accelerator) as spelling,
    coalesce(corrected.node_count, systems.node_count) as node_count,
    coalesce(corrected.accelerators_per_node, systems.accelerators_per_node)
        as accelerators_per_node,
    coalesce(corrected.node_count, systems.node_count)
    * coalesce(corrected.accelerators_per_node, systems.accelerators_per_node) as accelerator_count,
    systems.* exclude (
        round, path, submitter, system, node_count, accelerators_per_node  -- noqa: RF02
    ) replace (
        if(stacks.system is null, systems.framework, stacks.framework) as framework,
        if(stacks.system is null, systems.framework_version, stacks.framework_version)
            as framework_version,
        if(stacks.system is null, systems.container_version, stacks.container_version)
            as container_version,
        if(stacks.system is null, systems.cuda_version, stacks.cuda_version) as cuda_version,
        if(stacks.system is null, systems.cuda_driver_version, stacks.cuda_driver_version)
            as cuda_driver_version,
        if(stacks.system is null, systems.driver_version, stacks.driver_version) as driver_version,
        if(stacks.system is null, systems.cudnn_version, stacks.cudnn_version) as cudnn_version,
        if(stacks.system is null, systems.nccl_version, stacks.nccl_version) as nccl_version,
        if(stacks.system is null, systems.rocm_version, stacks.rocm_version) as rocm_version,
        if(stacks.system is null, systems.kernel_version, stacks.kernel_version) as kernel_version,
        if(stacks.system is null, systems.operating_system, stacks.operating_system)
            as operating_system
    )
from corrected
left join mlperf_systems as systems
    on
        corrected.round = systems.round
        and corrected.submitter = systems.submitter
        and corrected.system_file = systems.system
left join mlperf_stacks as stacks
    on
        systems.round = stacks.round
        and systems.submitter = stacks.submitter
        and systems.system = stacks.system
        and lower(corrected.benchmark) = stacks.benchmark
