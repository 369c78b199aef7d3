-- One row per in-house run, however many files hold it.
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
    runs.* exclude (entry, first_seen_at) replace (latest.confirmed as confirmed),  -- noqa: RF02
    latest.fingerprint || if(latest.occurrence = 1, '', '-' || latest.occurrence) as run_key,
    overruled.file as overruled_file
from stated_runs as runs
inner join latest on runs.rowid = latest.place
left join overruled on latest.place = overruled.place
