-- One row per in-house run, however many files and sources hold it.
select
    runs.* exclude (entry, first_seen_at)  -- noqa: RF02
    replace (latest.confirmed as confirmed, inbox_file(runs.file) as file),
    latest.run_key,
    latest.overruled_file
from stated_runs as runs
inner join latest_runs as latest on runs.rowid = latest.place
anti join same_runs on latest.run_key = same_runs.run_key
union all by name
select * exclude (lacking) from completed_runs  -- noqa: AM07
where lacking is null
