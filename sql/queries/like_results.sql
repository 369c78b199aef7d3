-- One row per comparable result of these workloads on these accelerators, the fastest first.
select * from timed_results
where is_comparable and workload in $workloads and accelerator in $accelerators
order by job_minutes, result_id
