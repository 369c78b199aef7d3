-- One row per in-house run, with every field that was read, and why it is implausible if it is.
select
    runs.* replace (if(doubted.is_held, null, scores.result_id) as result_id),
    doubted.reason as implausible
from stg_inhouse_runs as runs
left join scores on runs.result_id = scores.result_id
left join implausible_runs as doubted on runs.run_id = doubted.run_id
