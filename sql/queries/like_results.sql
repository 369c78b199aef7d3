-- One row per comparable result of these workloads on these accelerators, the fastest first.
select * from timed_results
where
    is_comparable
    and workload in $workloads
    and coalesce(accelerator in $accelerators, accelerator is null)
order by job_minutes, result_id
