-- One row per round and key column: how much of what was known of its results still is.
with pairs as (
    select
        round_name(now.suite, now.round) as round,
        unnest(['accelerator', 'memory_gb', 'samples_per_second', 'energy_kj']) as column_name,
        unnest([
            earlier.accelerator is not null,
            earlier.memory_gb is not null,
            earlier.samples_per_second is not null,
            earlier.energy_kj is not null
        ]) as was_known,
        unnest([
            now.accelerator is not null,
            now.memory_gb is not null,
            now.samples_per_second is not null,
            now.energy_kj is not null
        ]) as is_known
    from results as now
    inner join previous_results as earlier on now.result_id = earlier.result_id
    where now.source = 'mlperf'
)

select
    format(
        'round {} has {} for {} of the {} results that had it',
        round,
        column_name,
        count_if(is_known)::bigint,
        count(*)
    ) as subject,
    avg(is_known::integer) as share_still_known
from pairs
where was_known
group by round, column_name
order by subject
