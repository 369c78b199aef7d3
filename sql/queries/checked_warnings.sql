-- One row per warning about checked files, said once for all the workloads that it concerns.
select
    format(
        '{}{}: {}', min(workload), if(count(*) > 1, format(' and {:,} more', count(*) - 1), ''),
        warning
    ) as message
from warnings
-- These are named one by one.
where kind is distinct from 'implausible_runs'
group by warning
order by min(workload), count(*), warning
limit 20
