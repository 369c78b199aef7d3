-- One row per sighting of a run that another source or a scheduler may add to, with the key of
-- the first sighting of that run. A clue counts only if it leaves no choice on either side.
with rates as (
    select
        run_key,
        floor(start_s / 86400) as day,
        unnest(['samples', 'tokens']) as unit,
        unnest([samples_per_second, tokens_per_second]) as rate
    from run_sightings
),

-- Only sightings with the same mark are compared, so that the work grows with their number alone.
clues as (
    select
        run_key,
        unnest(['name', 'job', 'copy']) as clue,
        unnest([run_id, job_id, pace_key]) as mark,
        floor(start_s / 86400) as day,
        null::double as band,
        null::double as rate
    from run_sightings
    union all
    select
        run_key,
        'figures' as clue,
        unit as mark,
        day,
        floor(ln(rate) / 0.03) as band,
        rate
    from rates
    where day is not null and rate > 0
),

marked as (
    select
        seen.*,
        clues.clue,
        clues.mark,
        clues.rate,
        if(clues.clue in ('job', 'copy'), null, clues.day) as day,
        clues.band
    from clues
    inner join run_sightings as seen on clues.run_key = seen.run_key
    where clues.mark is not null and (clues.day is not null or clues.clue != 'name')
),

origins as (select distinct origin from run_sightings),

steps as (select unnest([-1, 0, 1]) as step),

probes as materialized (
    select
        marked.* replace (marked.day + days.step as day, marked.band + bands.step as band),
        origins.origin as other_origin
    from marked
    inner join origins on marked.origin != origins.origin
    inner join steps as days on days.step = 0 or marked.day is not null
    inner join steps as bands on bands.step = 0 or marked.band is not null
    where marked.is_recorded
),

compared as (
    select
        one.clue,
        one.precedence as one_place,
        other.precedence as other_place,
        one.origin as one_origin,
        other.origin as other_origin,
        one.workload_key = other.workload_key as is_same_workload,
        -- A log's clock may be in any time zone.
        coalesce(one.pace_key, other.pace_key) is not null as has_a_log,
        abs(one.start_s - other.start_s) as apart_s,
        abs(one.final_loss / other.final_loss - 1) as loss_gap,
        abs(ln(coalesce(
            one.rate / other.rate,
            one.tokens_per_second / other.tokens_per_second,
            one.samples_per_second / other.samples_per_second
        ))) as speed_gap,
        case
            when one.end_s + other.end_s is not null
                then
                    (least(one.end_s, other.end_s) - greatest(one.start_s, other.start_s))
                    / greatest(one.end_s - one.start_s, other.end_s - other.start_s)
        end as time_in_common
    from probes as one
    inner join marked as other
        on
            one.other_origin = other.origin
            and one.clue = other.clue
            and one.mark = other.mark
            and one.day is not distinct from other.day
            and one.band is not distinct from other.band
    where
        one.clue = 'copy'
        or coalesce(one.chip = other.chip, true)
        and coalesce(one.accelerator_count = other.accelerator_count, true)
        and coalesce(one.job_id = other.job_id, true)
),

found as (
    select
        clue,
        one_place,
        other_place,
        one_origin,
        other_origin
    from compared
    where
        case clue
            when 'copy' then true
            when 'name' then apart_s <= 60
            -- A job may have several stages, and its id comes round again.
            when 'job'
                then
                    coalesce(speed_gap < 0.25, true)
                    and coalesce(has_a_log or time_in_common > 0, true)
                    and coalesce(apart_s < 30 * 86400, true)
            else
                speed_gap < 0.03
                and (
                    time_in_common > 0.8 and coalesce(loss_gap <= 0.02, is_same_workload)
                    or loss_gap <= 1e-4 and apart_s < 15 * 3600
                )
        end
),

both_ways as (
    select * from found
    union
    select
        clue,
        other_place as one_place,
        one_place as other_place,
        other_origin as one_origin,
        one_origin as other_origin
    from found
),

sure as (
    select * from both_ways
    qualify
        count(*) over (partition by clue, one_place, other_origin) = 1
        and count(*) over (partition by clue, other_place, one_origin) = 1
),

firsts as (
    select
        one_place as place,
        least(one_place, min(other_place)) as first_place
    from sure
    group by one_place
),

-- A log may share a job with one tracker, and that tracker its figures with another.
reached as (
    select
        sure.one_place as place,
        least(sure.one_place, min(firsts.first_place)) as first_place
    from sure
    inner join firsts on sure.other_place = firsts.place
    group by sure.one_place
)

select
    seen.run_key,
    seen.precedence,
    coalesce(first_seen.run_key, seen.run_key) as first_key
from run_sightings as seen
left join reached on seen.precedence = reached.place
left join run_sightings as first_seen on reached.first_place = first_seen.precedence
where seen.is_pulled or reached.place is not null or coalesce(seen.job_id, seen.hosts) is not null
