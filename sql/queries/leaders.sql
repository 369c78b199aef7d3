-- One row per workload and objective: its first place, with how many it beat or tied with.
select
    ranked.*,
    results.*,  -- Of a column that both have, the first is read.
    count(*) over (partition by ranked.workload, ranked.objective) as rivals,
    count(*) over (partition by ranked.workload, ranked.objective, ranked.tie_group) - 1 as tied
from ranked_configurations as ranked
inner join results on ranked.result_id = results.result_id
inner join workloads on ranked.workload = workloads.workload
qualify ranked.rank = 1
order by round_order(workloads.last_round) desc, ranked.workload asc, ranked.objective asc
