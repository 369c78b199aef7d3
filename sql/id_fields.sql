-- The fields that the ids of in-house results and runs are hashed from.
-- The first two lists are frozen: another name in either would rename released results.

create temp macro result_id_fields() as [
    'workload', 'division', 'to_target', 'accelerator', 'accelerator_count', 'node_count', 'system',
    'global_batch_size', 'micro_batch_size', 'tensor_parallel', 'pipeline_parallel',
    'context_parallel', 'expert_parallel', 'precision', 'provider', 'dataset', 'sequence_length',
    'optimizer', 'gradient_accumulation', 'activation_checkpointing', 'data_parallel', 'sharding',
    'power_cap_w', 'clock_mhz', 'variant', 'vendor', 'architecture', 'memory_gb',
    'memory_bandwidth_gb_s', 'fp16_tflops', 'bf16_tflops', 'fp8_tflops', 'fp4_tflops', 'link_gb_s',
    'tensor_cores', 'tdp_w', 'host_processor', 'host_processors_per_node', 'host_processor_cores',
    'host_memory_gb', 'network_fabric', 'network_gbit_s', 'cooling', 'stated_power_w', 'framework',
    'framework_version', 'container_version', 'cuda_version', 'cuda_driver_version',
    'driver_version', 'cudnn_version', 'nccl_version', 'rocm_version', 'kernel_version',
    'operating_system', 'scaling_factor', 'hypervisor'
];

create temp macro run_id_fields() as result_id_fields() || [
    'run_id', 'is_benchmark', 'status', 'failure', 'started_at', 'minutes', 'samples_per_second',
    'tokens_per_second', 'mfu', 'average_power_w', 'energy_kj', 'final_loss', 'final_quality',
    'quality_metric', 'samples_count', 'epoch_num', 'step_num', 'train_samples', 'other', 'epochs',
    'steps'
];

-- Settings that are added to stated_runs go here. Each enters a result's id only where runs that
-- are otherwise alike state different values for it. host_settings is a hash of a record's.
create temp macro added_settings() as [
    'base_model', 'training_task', 'parameters', 'pcie_generation', 'host_link_gb_s',
    'host_settings'
];
