-- One row per in-house run and description of a host that it ran on.
select
    run_names.unique_id as run_id,
    hosts_of_runs.host_id
from hosts_of_runs
inner join run_names on hosts_of_runs.run_key = run_names.run_key
