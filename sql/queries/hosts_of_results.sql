-- One row per run of these results and description of a host that it ran on.
select
    runs.run_id,
    hosts.host_settings,
    hosts.recorded_at is not null as is_recorded
from runs
inner join run_hosts on runs.run_id = run_hosts.run_id
inner join hosts on run_hosts.host_id = hosts.host_id
where runs.result_id in $ids
