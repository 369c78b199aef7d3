-- One row per in-house file of the last publication: how many of its runs are accounted for.
-- A run may leave its file only by a change that was recorded since.
with recent as (
    select
        now.file,
        sum(now.run_count) as run_count
    from inhouse_changes as now
    anti join previous_inhouse_changes as earlier
        on now.file = earlier.file and now.changed_at = earlier.changed_at
    group by now.file
)

select
    format(
        '{} has {} runs, down from {}',
        earlier.file,
        coalesce(now.stated_run_count, 0),
        earlier.stated_run_count
    ) as subject,
    (coalesce(now.stated_run_count, 0) + coalesce(recent.run_count, 0))::bigint as accounted_for,
    earlier.stated_run_count as earlier_count
from previous_inhouse_files as earlier
left join inhouse_files as now on earlier.file = now.file
left join recent on earlier.file = recent.file
order by subject
