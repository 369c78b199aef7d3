-- One row per workload that checked files have results of, with up to four of its accelerators.
select
    results.workload,
    workloads.measure,
    count(*) as result_count,
    sum(results.run_count) as run_count,
    list_sort(list(distinct results.accelerator))[:4] as accelerators
from results
inner join workloads on results.workload = workloads.workload
group by results.workload, workloads.measure
order by results.workload
