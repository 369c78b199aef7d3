-- One row per setting of each power sweep, the highest setting of a sweep first.
select
    *,
    if(lever = 'clock_mhz', clock_mhz, power_cap_w) as setting
from power_sweeps
where $workload is null or workload = $workload
order by
    workload asc, accelerator asc, accelerator_count asc, global_batch_size asc, optimizer asc,
    sweep_id asc, setting desc
