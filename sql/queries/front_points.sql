-- One row for up to 400 results of each workload: the Pareto front first, then a team's own.
select
    ranked.*,
    results.path,
    results.power_cap_w,
    results.clock_mhz,
    results.precision,
    results.tensor_parallel,
    results.pipeline_parallel,
    results.context_parallel,
    results.expert_parallel,
    results.sharding,
    results.activation_checkpointing,
    results.global_batch_size,
    results.micro_batch_size,
    results.optimizer,
    results.variant,
    count(*) over (partition by ranked.workload) as rivals,
    rank() over (partition by ranked.workload order by ranked.job_minutes) as time_rank
from ranked_configurations as ranked
inner join results on ranked.result_id = results.result_id
where ranked.workload in $workloads and ranked.objective = 'balanced'
qualify
    row_number() over (
        partition by ranked.workload
        order by ranked.is_pareto desc, ranked.is_verified asc, ranked.rank asc
    ) <= 400
order by ranked.rank
