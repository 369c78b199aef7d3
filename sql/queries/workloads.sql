-- One row per workload: those of the latest round first, and then the most measured.
select * from workloads
order by round_order(last_round) desc nulls last, result_count desc, workload asc
