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
        coalesce(tokens_per_second, samples_per_second, 1 / minutes) / accelerator_count as speed,
        -- No gap fits within a factor of two, so only these bins are sorted, and not the runs.
        floor(log2(speed)) as bin
    from run_figures
    where benchmark is null and speed is not null
),

bins as (
    select
        workload,
        accelerator,
        measure,
        bin,
        count(*) as run_count,
        min(speed) as least_speed,
        max(speed) as most_speed,
        min(accelerator_count) as least_count,
        max(accelerator_count) as most_count,
        coalesce(least_speed > 5 * lag(most_speed) over rising, false) as follows_a_gap
    from speeds
    group by workload, accelerator, measure, bin
    window rising as (partition by workload, accelerator, measure order by bin)
),

banded as (
    select
        *,
        count_if(follows_a_gap) over (alike order by bin) as band,
        sum(run_count) over alike as all_runs
    from bins
    window alike as (partition by workload, accelerator, measure)
),

usual as (
    select
        workload,
        accelerator,
        measure,
        sum(run_count)::bigint as run_count,
        min(least_speed) as least_speed,
        max(most_speed) as most_speed,
        min(least_count) as least_count,
        max(most_count) as most_count
    from banded
    group by workload, accelerator, measure, band
    having sum(run_count) >= 3 and sum(run_count) > max(all_runs) / 2
),

apart as (
    select
        speeds.run_id,
        usual.run_count,
        speeds.speed > usual.most_speed as is_faster,
        greatest(speeds.speed / usual.most_speed, usual.least_speed / speeds.speed) as factor
    from speeds
    inner join usual
        on
            speeds.workload = usual.workload
            and speeds.accelerator = usual.accelerator
            and speeds.measure = usual.measure
    where
        -- A recorded job is not misread, and is often recorded because it is slow.
        (is_faster or speeds.is_recorded is not true)
        -- Far from the others' counts, poor scaling can explain some of a gap.
        and factor > 5 * case
            when is_faster then greatest(usual.least_count / speeds.accelerator_count / 8, 1)
            else greatest(speeds.accelerator_count / usual.most_count / 2, 1)
        end
)

select
    run_id,
    format(
        'per accelerator it is {} times {} than any of {:,} other runs of its workload there',
        in_words(factor), if(is_faster, 'faster', 'slower'), run_count
    ) as reason
from apart
