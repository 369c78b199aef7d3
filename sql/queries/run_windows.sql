-- One row per set of hosts and hours for which telemetry can be pulled, the latest first.
select
    window_key as key,
    hosts,
    window_start as started_at,
    window_end as ended_at,
    accelerator_count,
    min(job_id) as job_id
from scheduled_runs
where window_key is not null and status != 'unfinished'
group by all
order by ended_at desc, key asc
