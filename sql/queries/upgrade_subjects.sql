-- One row for the most measured pairs of a workload and an accelerator that have a step up: three
-- of a team's own, and then four of the latest rounds.
with stepped as (
    select
        workload,
        from_accelerator as accelerator,
        bool_or(from_source = 'inhouse') as is_own
    from upgrades
    where gain is not null
    group by workload, from_accelerator
),

measured as (
    select
        stepped.workload,
        stepped.accelerator,
        stepped.is_own,
        count(*) as result_count,
        round_order(any_value(workloads.last_round)) as recency
    from stepped
    inner join results
        on stepped.workload = results.workload and stepped.accelerator = results.accelerator
    inner join workloads on stepped.workload = workloads.workload
    group by stepped.workload, stepped.accelerator, stepped.is_own
)

select
    workload,
    accelerator,
    count(*) over () as total,
    row_number() over (
        partition by is_own order by recency desc, result_count desc, workload asc, accelerator asc
    ) as place
from measured
qualify place <= if(is_own, 3, 4)
order by is_own desc, place asc
