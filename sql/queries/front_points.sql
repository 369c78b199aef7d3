-- One row for up to 400 results of each workload: the Pareto front first, then a team's own.
select
    ranked.*,
    results.*,  -- Of a column that both have, the first is read.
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
