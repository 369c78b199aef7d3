-- One row per in-house run, however many files hold it.
-- A name and a time of day identify a run, so that a later export can complete it; else all
-- its values do. A bare date does not: many people run a "baseline" on one day.
with printed as (
    select
        *,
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

-- Equal rows within one file are repeats, not copies.
numbered as (
    select
        *,
        row_number() over (partition by file, fingerprint order by line) as occurrence
    from printed
)

select
    * exclude (entry, all_values, fingerprint, occurrence),
    fingerprint || if(occurrence = 1, '', '-' || occurrence) as run_key
from numbered
qualify
    row_number() over (
        partition by fingerprint, occurrence order by status = 'unfinished' asc, file desc
    ) = 1
