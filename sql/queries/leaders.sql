-- One row per workload and objective: its first place, with how many it beat or tied with.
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
    count(*) over (partition by ranked.workload, ranked.objective) as rivals,
    count(*) over (partition by ranked.workload, ranked.objective, ranked.tie_group) - 1 as tied
from ranked_configurations as ranked
inner join results on ranked.result_id = results.result_id
inner join workloads on ranked.workload = workloads.workload
qualify ranked.rank = 1
order by round_order(workloads.last_round) desc, ranked.workload asc, ranked.objective asc
