-- One row: the mean share of time for which these runs, or these results' runs, were throttled,
-- and their clock under load.
-- A run goes at the pace of its slowest GPU, so that one's share counts.
with by_run as (
    select
        max(thermal_throttled_share) as thermal,
        max(power_capped_share) as capped,
        min(busy_clock_mhz) as clock
    from gpu_health
    where run_id in $ids or result_id in $ids
    group by run_id
)

select
    avg(thermal) as thermal_throttling,
    avg(capped) as power_capping,
    avg(clock) as gpu_clock_mhz
from by_run
