-- One row per run of checked files, which are not in the inbox yet, in the files' order.
select * replace (file[length(inbox_file('')) + 1:] as file)
from inhouse_runs
order by file, line, run_id
