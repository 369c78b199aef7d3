-- One row per published run of these workloads that counts in a result, with its speed.
select
    run_id,
    workload,
    accelerator,
    accelerator_count,
    minutes,
    samples_per_second,
    tokens_per_second
from inhouse_runs
where workload in $workloads and status = 'success' and result_id is not null
