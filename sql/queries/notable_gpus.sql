-- One row per GPU of up to 100 runs: those with a fault first, and then the newest.
with runs as (
    select
        *,
        count(*) filter (
            where is_hot_spot or is_straggler or is_cooling_worse or is_throttled or is_lost
        ) over run > 0 as has_fault,
        max(started_at) over run as last_start,
        count(distinct run_id) over () as total
    from gpu_health
    window run as (partition by run_id)
)

select
    *,
    dense_rank() over (order by has_fault desc, last_start desc, run_id asc) as place
from runs
qualify place <= 100
order by place, host, gpu
