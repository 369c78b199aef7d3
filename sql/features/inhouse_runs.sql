-- One row per in-house run, with every field that was read.
select runs.* replace (scores.result_id as result_id)
from stg_inhouse_runs as runs
left join scores on runs.result_id = scores.result_id
