-- One row per run of a team's own workload that a wide gap parts from its other runs.
-- Runs are compared on one accelerator, by the speed of each; a time counts only without a rate.
with speeds as (
    select
        run_id,
        workload,
        accelerator,
        accelerator_count,
        is_recorded,
        case
            when tokens_per_second is not null then 'tokens'
            when samples_per_second is not null then 'samples'
            else 'time'
        end as measure,
        coalesce(tokens_per_second, samples_per_second, 1 / minutes) / accelerator_count as speed
    from run_figures
    where benchmark is null and speed is not null
),

stepped as (
    select
        *,
        coalesce(speed > 5 * lag(speed) over alike, false) as follows_a_gap
    from speeds
    window alike as (partition by workload, accelerator, measure order by speed)
),

grouped as (
    select
        *,
        count_if(follows_a_gap) over (partition by workload, accelerator, measure order by speed)
            as band,
        count(*) over (partition by workload, accelerator, measure) as all_runs
    from stepped
),

usual as (
    select
        workload,
        accelerator,
        measure,
        band,
        count(*) as run_count,
        min(speed) as least_speed,
        max(speed) as most_speed,
        min(accelerator_count) as least_count,
        max(accelerator_count) as most_count
    from grouped
    group by workload, accelerator, measure, band
    having count(*) >= 3 and count(*) > max(all_runs) / 2
),

apart as (
    select
        grouped.run_id,
        usual.run_count,
        grouped.band > usual.band as is_faster,
        greatest(grouped.speed / usual.most_speed, usual.least_speed / grouped.speed) as factor
    from grouped
    inner join usual
        on
            grouped.workload = usual.workload
            and grouped.accelerator = usual.accelerator
            and grouped.measure = usual.measure
    where
        grouped.band != usual.band
        -- A recorded job is not misread, and is often recorded because it is slow.
        and (is_faster or grouped.is_recorded is not true)
        -- Far from the others' counts, poor scaling can explain some of a gap.
        and factor > 5 * case
            when is_faster then greatest(usual.least_count / grouped.accelerator_count / 8, 1)
            else greatest(grouped.accelerator_count / usual.most_count / 2, 1)
        end
)

select
    run_id,
    format(
        'per accelerator it is {} times {} than any of {:,} other runs of its workload there',
        in_words(factor), if(is_faster, 'faster', 'slower'), run_count
    ) as reason
from apart
