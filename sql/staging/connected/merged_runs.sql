-- One row per run in same_runs, with what all its sightings state. The first one that states a
-- field decides, but speeds are taken together, and from a log of the steps where there is one.
with sightings as (
    select
        runs.* exclude (entry, first_seen_at)  -- noqa: RF02
        replace (latest.confirmed as confirmed, inbox_file(runs.file) as file),
        latest.overruled_file,
        same_runs.precedence,
        same_runs.first_key as run_key
    from stated_runs as runs
    inner join latest_runs as latest on runs.rowid = latest.place
    inner join same_runs on latest.run_key = same_runs.run_key
    union all by name
    select  -- noqa: AM07
        runs.* exclude (item, connection, format),  -- noqa: RF02
        same_runs.precedence,
        same_runs.first_key as run_key
    from pulled_runs as runs
    inner join same_runs on pulled_key(runs.file, runs.line, runs.started_at) = same_runs.run_key
),

stated as (
    select
        run_key,
        arg_min(columns(* exclude (run_key, precedence)), precedence)
    from sightings
    group by run_key
),

chosen as (
    select
        run_key,
        arg_min_null(line, precedence) as line,
        arg_min(
            { 'status': status, 'failure': failure }, (status = 'unfinished', precedence)
        ) as ending,
        arg_min(
            { 'samples': samples_per_second, 'tokens': tokens_per_second },
            (
                coalesce(samples_per_second, tokens_per_second) is null,
                step_time_s is null,
                precedence
            )
        ) as speed,
        nullif(list(file order by precedence)[2:], []) as also_seen_in
    from sightings
    group by run_key
)

select
    stated.* replace (
        chosen.line as line,
        chosen.ending['status'] as status,
        chosen.ending['failure'] as failure,
        coalesce(chosen.speed['samples'], stated.samples_per_second) as samples_per_second,
        coalesce(chosen.speed['tokens'], stated.tokens_per_second) as tokens_per_second
    ),
    chosen.also_seen_in
from stated
inner join chosen on stated.run_key = chosen.run_key
