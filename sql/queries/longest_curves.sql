-- One row per measured point of each workload's four longest curves, one curve per accelerator.
with longest as (
    select
        *,
        row(scale_count, round_order(round), curve_id) as merit,
        count(*) over (partition by workload) as total
    from scaling_summaries
    where workload in $workloads and scale_count > 1
    qualify row_number() over (partition by workload, accelerator order by merit desc) = 1
),

chosen as (
    select * from longest
    qualify row_number() over (partition by workload order by merit desc) <= 4
)

select
    points.*,
    chosen.knee_after,
    chosen.knee_before,
    chosen.total,
    results.path,
    results.system,
    results.provider
from chosen
inner join scaling_curves as points on chosen.curve_id = points.curve_id
inner join results on points.result_id = results.result_id
order by chosen.merit desc, points.accelerator_count asc
