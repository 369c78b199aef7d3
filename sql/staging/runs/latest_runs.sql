-- One row per run in the inbox, however many files hold it: where its latest version is stored.
-- A name and a time of day identify a run, so that a later export can complete or correct it; else
-- all its values do. A bare date does not: many people run a "baseline" on one day.
with packed as (
    select
        *,
        rowid as place,
        struct_pack(*columns(run_id_fields())) as id_fields
    from stated_runs
),

printed as materialized (
    select
        place,
        file,
        line,
        status,
        confirmed,
        first_seen_at,
        (minutes, samples_per_second, tokens_per_second, mfu, status) as outcome,
        hash(id_fields) as all_values,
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
            else stable_hash(id_fields)
        end as fingerprint
    from packed
),

copied as (
    select
        all_values,
        bool_or(confirmed) as confirmed,
        min(first_seen_at) as first_seen_at
    from printed
    group by all_values
    having count(*) > 1
),

-- A copy is as old as its original.
dated as (
    select
        printed.* replace (
            coalesce(copied.confirmed, printed.confirmed) as confirmed,
            coalesce(copied.first_seen_at, printed.first_seen_at) as first_seen_at
        )
    from printed
    left join copied on printed.all_values = copied.all_values
),

-- Most runs have one version, and need none of the sorting below.
repeated as (
    select fingerprint from printed
    group by fingerprint
    having count(*) > 1
),

-- Equal rows within one file are repeats, not copies.
numbered as (
    select
        dated.*,
        row_number() over (partition by dated.file, dated.fingerprint order by dated.line)
            as occurrence
    from dated
    semi join repeated on dated.fingerprint = repeated.fingerprint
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
union all
select
    dated.place,
    dated.confirmed,
    dated.fingerprint as run_key,
    null as overruled_file
from dated
anti join repeated on dated.fingerprint = repeated.fingerprint
