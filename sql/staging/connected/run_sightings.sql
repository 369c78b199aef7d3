-- One row per run of the inbox or of a connection, with what can show that two are the same.
-- `origin` tells apart the producers and connections, none of which sees one run twice.
with filed as (
    select
        runs.*,
        latest.run_key,
        'inbox: ' || sources.format as origin,
        false as is_pulled
    from stated_runs as runs
    inner join latest_runs as latest on runs.rowid = latest.place
    inner join inhouse_sources as sources on runs.entry = sources.entry and runs.file = sources.file
    -- Plain tables have no other record of a run to meet, and may hold millions.
    where
        coalesce(runs.job_id, runs.hosts) is not null
        or exists (select 1 from pulled_runs)
        or exists (
            select 1 from stated_runs as logs
            where logs.step_time_s is not null
        )
),

pulled as (
    select
        *,
        pulled_key(file, line, started_at) as run_key,
        connection || ': ' || format as origin,
        true as is_pulled
    from pulled_runs
    -- A folder may hold a log twice, as a copy or through a link.
    qualify row_number() over (
        partition by
            connection,
            coalesce(pace_key(step_time_s, timed_steps, final_loss, started_at), run_key)
        order by file, line
    ) = 1
),

both_kinds as (
    select * from filed
    union all by name
    select * from pulled
)

select
    run_key,
    origin,
    is_pulled,
    -- A run keeps the name that it was filed under; else a tracker's, which outlasts any path.
    row_number() over (order by is_pulled, step_time_s is not null, origin, run_key) as precedence,
    is_pulled or step_time_s is not null as is_recorded,
    run_id,
    job_id,
    hosts,
    name_key(workload) as workload_key,
    chip_of(accelerator) as chip,
    accelerator_count,
    epoch(started_at) as start_s,
    epoch(started_at) + 60 * minutes as end_s,
    samples_per_second,
    tokens_per_second,
    final_loss,
    pace_key(step_time_s, timed_steps, final_loss, started_at) as pace_key
from both_kinds
