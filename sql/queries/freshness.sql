-- One row: how many verified results and in-house runs there are, and when the last run began.
select
    (
        select count(*) from results
        where results.is_verified
    ) as public_count,
    count(*) as own_count,
    max(started_at) as last_own_start
from inhouse_runs
