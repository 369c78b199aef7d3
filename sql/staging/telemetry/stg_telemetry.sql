-- One row per log and GPU, however many files hold that log.
select * exclude (entry) replace (inbox_file(file) as file)
from telemetry_gpus
qualify
    row_number() over (
        partition by
            if(run_id = file, null, run_id), host, gpu, device_id, started_at, sample_count,
            mean_power_w, mean_temp_c
        order by file
    ) = 1
