-- One row per log and GPU, with its run's result where there is one.
select
    gpus.* replace (
        coalesce(gpus.accelerator, runs.accelerator) as accelerator,
        coalesce(gpus.started_at, runs.started_at) as started_at
    ),
    'inhouse' as from_source,
    runs.result_id,
    runs.workload,
    runs.provider,
    runs.system
from stg_telemetry as gpus
left join inhouse_runs as runs on gpus.run_id = runs.run_id
order by gpus.run_id, gpus.file, gpus.host, gpus.gpu
