-- One row per run that has telemetry: its GPUs together.
-- Logs without a host are of as many nodes if they overlap in time, and else parts of one log.
with logs as (
    select
        *,
        started_at + to_seconds(duration_s) as ended_at,
        coalesce(max(started_at) over run < min(ended_at) over run, true) as is_side_by_side
    from stg_telemetry
    window run as (partition by run_id)
),

gpus as (
    select
        run_id,
        if(bool_or(is_interval_assumed), null, sum(energy_kj)) as energy_kj,
        if(bool_or(is_interval_assumed), null, sum(duration_s - gap_s) / 60) as logged_minutes,
        if(bool_or(is_interval_assumed), null, sum(gap_s) / 60) as gap_minutes,
        weighted_avg(mean_power_w, sample_count) as power_w,
        weighted_avg(busy_temp_c, sample_count) as temp_c
    from logs
    group by run_id, host, gpu, device_id, if(is_side_by_side, file, null)
)

select
    run_id,
    count(power_w) as gpu_count,
    if(count(energy_kj) = count(*), sum(energy_kj), null) as energy_kj,
    avg(logged_minutes) as minutes,
    avg(gap_minutes) as gap_minutes,
    nullif(avg(power_w), 0) as average_power_w,
    if(count(temp_c) > 1, max(temp_c) - min(temp_c), null) as temp_spread_c
from gpus
group by run_id
-- What a GPU drew while it gave no reading is unknown.
having coalesce(min(logged_minutes) >= 0.9 * max(logged_minutes), true)
