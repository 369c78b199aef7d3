-- One row per in-house run whose figures are not to be believed, with every reason.
-- Until its team confirms it, it is held out of all results.
with reasons as (
    select * from inconsistent_runs
    union all
    select * from impossible_runs
    union all
    select * from unlike_verified_runs
    union all
    select * from outlying_runs
)

select
    reasons.run_id,
    string_agg(reasons.reason, '; ' order by reasons.reason) as reason,
    not coalesce(bool_or(runs.confirmed), false) as is_held
from reasons
inner join stg_inhouse_runs as runs on reasons.run_id = runs.run_id
group by reasons.run_id
