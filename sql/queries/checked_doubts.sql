-- One row per checked run that is implausible and not confirmed, in the files' order.
select
    regexp_replace(file, '^' || inbox_file(''), '') as path,
    line,
    'implausible: ' || implausible as reason
from inhouse_runs
where implausible is not null and confirmed is not true
order by path, line, run_id
