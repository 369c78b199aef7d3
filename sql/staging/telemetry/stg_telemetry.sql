-- One row per log and GPU, however many files hold that log.
-- What a connection pulled for a run's hosts and hours counts only if no file has that run's.
select * exclude (entry) replace (inbox_file(file) as file)
from telemetry_gpus
qualify
    row_number() over (
        partition by
            if(run_id = file, null, run_id), host, gpu, device_id, started_at, sample_count,
            mean_power_w, mean_temp_c
        order by file
    ) = 1
union all by name
select  -- noqa: AM07
    gpus.* exclude (item, window_key, driver_version)  -- noqa: RF02
    replace (names.unique_id as run_id)
from pulled_gpus as gpus
inner join completed_runs as runs on gpus.window_key = runs.window_key
inner join run_names as names on runs.run_key = names.run_key
anti join telemetry_gpus as filed on names.unique_id = filed.run_id
-- Two connections may reach the same series.
qualify gpus.file = min(gpus.file) over (partition by gpus.window_key)
