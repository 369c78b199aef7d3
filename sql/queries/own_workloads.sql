-- One row for each of the three workloads that a team has most scored runs of.
select workload from inhouse_runs
where result_id is not null
group by workload
order by count(*) desc, workload asc
limit 3
