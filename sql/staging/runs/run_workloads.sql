-- One row per in-house run: the workload in which it is compared.
-- It joins an MLPerf benchmark only if declared to be one; a mere namesake gets `_inhouse`.
-- The most measured dataset and sequence length bear the plain name, and others a suffix.
-- So does a run without accelerators, which is compared with its like only.
with public_names as (
    select
        name as benchmark,
        name_key(unnest(coalesce(filed_as, []) || [name])) as key,
        declared_by_name,
        if(last_round is null, 1, 2) as preference
    from catalog_workloads
    union all
    select distinct
        benchmark,
        name_key(benchmark) as key,
        false as declared_by_name,
        3 as preference
    from stg_mlperf_results
),

benchmarks as (
    select * from public_names
    qualify row_number() over (partition by key order by preference, benchmark) = 1
),

named as (
    select
        runs.run_key,
        runs.dataset,
        runs.sequence_length,
        case
            when runs.accelerator_count = 0 then null
            when runs.minutes is null and runs.status = 'success' then null
            when coalesce(runs.is_benchmark, benchmarks.declared_by_name) then benchmarks.benchmark
        end as benchmark,
        runs.workload || case
            when runs.accelerator_count = 0 then if(ends_with(runs.workload, '_cpu'), '', '_cpu')
            else if(benchmarks.key is null, '', '_inhouse')
        end as own_name,
        benchmarks.key is not null and coalesce(runs.accelerator_count, 1) > 0 as is_public_name
    from distinct_runs as runs
    left join benchmarks on name_key(runs.workload) = benchmarks.key
),

tallied as (
    select
        *,
        count(dataset) over (partition by own_name, benchmark, dataset) as dataset_runs,
        count(sequence_length) over (partition by own_name, benchmark, sequence_length)
            as length_runs
    from named
),

usual as (
    select
        own_name,
        first(dataset order by dataset_runs desc, dataset asc) as dataset,
        first(sequence_length order by length_runs desc, sequence_length asc) as sequence_length
    from tallied
    where benchmark is null
    group by own_name
)

select
    named.run_key,
    named.benchmark,
    named.benchmark is null and named.is_public_name as is_namesake,
    coalesce(named.benchmark, concat_ws(
        '_',
        named.own_name,
        replace(nullif(named.dataset, usual.dataset), ' ', '_'),
        'seq' || nullif(named.sequence_length, usual.sequence_length)
    )) as workload
from named
left join usual on named.own_name = usual.own_name
