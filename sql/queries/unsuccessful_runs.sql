-- One row per status of runs that did not succeed, with their number.
select
    status,
    count(*) as run_count
from inhouse_runs
where status != 'success'
group by status
order by status
