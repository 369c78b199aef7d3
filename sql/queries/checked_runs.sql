-- One row per run of checked files, which are not in the inbox yet, in the files' order.
select * replace (regexp_replace(file, '^' || inbox_file(''), '') as file)
from inhouse_runs
order by file, line, run_id
