-- One row per busy GPU of up to 60 runs: those with a fault first, and then the newest.
with runs as (
    select
        *,
        max(is_hot_spot or is_straggler or is_cooling_worse or is_throttled or is_lost)
            over run as has_fault,
        max(started_at) over run as last_start
    from gpu_health
    where busy_temp_c is not null and busy_power_w is not null
    window run as (partition by run_id)
)

select
    *,
    dense_rank() over (order by has_fault desc, last_start desc, run_id asc) as place
from runs
qualify place <= 60
order by place, host, gpu
