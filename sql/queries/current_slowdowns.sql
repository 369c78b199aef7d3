-- The slowdowns that are news: not over, and found within 30 days of the team's newest run.
-- Those against a history come first, and then the largest.
with newest as (
    -- A run that is dated in the future must not make all the others old.
    select
        max(started_at) as started_at,
        $now::timestamp as asked_at
    from inhouse_runs
    where started_at <= $now::timestamp
)

select slowdowns.*
from slowdowns, newest
where
    slowdowns.recovered_at is null
    and slowdowns.speed_loss_low > 0
    and coalesce(
        slowdowns.found_at + interval 30 day
        >= if(slowdowns.first_slow_at is null, newest.asked_at, newest.started_at),
        true
    )
order by slowdowns.kind desc, slowdowns.speed_loss desc, slowdowns.slowdown_id asc
