-- One row per run in the inbox, however many files hold it: where its latest version is stored.
-- A name and a time of day identify a run, so that a later export can complete or correct it; else
-- all its values do. A bare date does not: many people run a "baseline" on one day.
with printed as (
    select
        rowid as place,
        file,
        line,
        status,
        confirmed,
        first_seen_at,
        (minutes, samples_per_second, tokens_per_second, mfu, status) as outcome,
        stable_hash(struct_pack(*columns(run_id_fields()))) as all_values,
        case
            -- A log is named after its file, so a copy of it bears another name.
            when step_time_s is not null
                then stable_hash([
                    pace_key(step_time_s, timed_steps, final_loss, started_at), workload
                ])
            when run_id is not null and started_at::time != '00:00'
                then stable_hash([
                    run_id, started_at::varchar, workload, accelerator, accelerator_count::varchar
                ])
            else all_values
        end as fingerprint
    from stated_runs
),

-- Equal rows within one file are repeats, not copies. A copy is as old as its original.
numbered as (
    select
        * replace (
            bool_or(confirmed) over copies as confirmed,
            min(first_seen_at) over copies as first_seen_at
        ),
        row_number() over (partition by file, fingerprint order by line) as occurrence
    from printed
    window copies as (partition by all_values)
),

latest as (
    select * from numbered
    qualify
        row_number() over (
            partition by fingerprint, occurrence
            order by status = 'unfinished' asc, first_seen_at desc, file desc
        ) = 1
),

overruled as (
    select
        latest.place,
        max(earlier.file) as file
    from latest
    inner join numbered as earlier
        on latest.fingerprint = earlier.fingerprint and latest.occurrence = earlier.occurrence
    where earlier.status != 'unfinished' and earlier.outcome is distinct from latest.outcome
    group by latest.place
)

select
    latest.place,
    latest.confirmed,
    latest.fingerprint || if(latest.occurrence = 1, '', '-' || latest.occurrence) as run_key,
    overruled.file as overruled_file
from latest
left join overruled on latest.place = overruled.place
