-- One row per result of a team's own that is held against the forecast for its model.
with arrivals as (
    select
        inbox_file(file) as file,
        min(first_seen_at) as first_seen_at
    from stated_runs
    group by all
),

repeats as (
    select
        runs.result_id,
        count(*) as run_count,
        first(runs.run_id order by runs.started_at, runs.run_id) as first_run_id,
        min(runs.started_at) as first_started_at,
        max(runs.started_at) as last_started_at,
        coalesce(min(runs.started_at), min(arrivals.first_seen_at)) as found_at,
        coalesce(
            arg_max(runs.tokens_per_second, runs.started_at) / avg(runs.tokens_per_second),
            arg_max(runs.samples_per_second, runs.started_at) / avg(runs.samples_per_second),
            1
        ) as last_run_ratio
    from inhouse_runs as runs
    semi join modelled_results on runs.result_id = modelled_results.result_id
    left join arrivals on runs.file = arrivals.file
    where runs.status = 'success'
    group by runs.result_id
)

select
    modelled.*,
    repeats.* exclude (result_id),  -- noqa: RF02
    results.accelerator as measured_accelerator
from modelled_results as modelled
inner join repeats on modelled.result_id = repeats.result_id
inner join results on modelled.result_id = results.result_id
-- The forecast knows nothing of 32 bits, of a lowered power cap or of a set clock.
where
    (results.precision is null or modelled.precision is not null)
    and (results.power_cap_w is null or results.power_cap_w >= results.tdp_w)
    and results.clock_mhz is null
order by modelled.result_id
