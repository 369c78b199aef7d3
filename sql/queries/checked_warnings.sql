-- One row per warning about checked files, said once for all the workloads that it concerns.
select
    format(
        '{}{}: {}', min(workload), if(count(*) > 1, format(' and {:,} more', count(*) - 1), ''),
        warning
    ) as message
from warnings
group by warning
order by min(workload), count(*), warning
limit 20
