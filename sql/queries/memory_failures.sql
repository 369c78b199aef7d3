-- One row per accelerator and site on which a workload ran out of memory, the largest count last.
select
    accelerator,
    site,
    max(accelerator_count) as accelerator_count
from inhouse_runs
where workload = $workload and failure = 'out_of_memory' and accelerator is not null
group by accelerator, site
order by accelerator_count, site
