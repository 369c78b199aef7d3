-- One row per description of a host, for the checks.
select
    host_id,
    file,
    evidence
from stg_hosts
order by file, host
