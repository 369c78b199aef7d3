-- One row per result that a name fits in the first way that fits any: as the id of a result or run,
-- as a provider, as a system, or as part of an id or a path.
with named as (
    select
        *,
        case
            when
                result_id = $name
                or result_id in (
                    select runs.result_id from runs
                    where runs.run_id = $name
                ) then 'id'
            when lower($name) in (lower(provider), lower(submitter)) and is_comparable
                then 'provider'
            when lower($name) in (lower(system), lower(path), lower(round || '/' || path))
                then 'system'
            when
                starts_with(result_id, $name)
                or contains(lower(concat(round, '/', path)), lower($name)) then 'part'
        end as named_as
    from timed_results
    where ($workload is null or workload = $workload) and named_as is not null
)

select * from named
qualify rank() over (order by list_position(['id', 'provider', 'system', 'part'], named_as)) = 1
order by result_id
