-- One row per result and the result on like hardware that it is to be set against.
-- A team's sweeps are slow on purpose, so only its best per provider and stack is judged.
with candidates as (
    select
        result_id,
        workload,
        accelerator,
        accelerator_count,
        submitter,
        job_minutes,
        is_verified,
        source,
        if(source = 'inhouse', 'training', suite) as suite,
        round_order(round) as age
    from comparable_results
    where accelerator_count > 0
    qualify is_verified or row_number() over (
        partition by
            workload, accelerator, accelerator_count, provider, system, framework,
            framework_version, container_version, cuda_version, driver_version, nccl_version
        order by is_verified, job_minutes, result_id
    ) = 1
),

-- In-house runs of a benchmark meet the last round of training that has their hardware.
dated as (
    select
        *,
        coalesce(if(source = 'inhouse', max(age) over hardware, age), [0]) as cohort
    from candidates
    window hardware as (partition by workload, accelerator, accelerator_count, suite)
),

placed as (
    select
        *,
        count(*) over peers as size,
        row_number() over (peers order by job_minutes, result_id) as place
    from dated
    window peers as (partition by workload, accelerator, accelerator_count, suite, cohort)
),

best_of_round as (
    select
        *,
        count(*) over filed as size
    from candidates
    where is_verified
    window filed as (partition by workload, accelerator, accelerator_count, submitter, suite, age)
    qualify row_number() over (filed order by job_minutes, result_id) = 1
)

select
    'underperformer' as kind,
    slow.result_id,
    middle.result_id as reference_result_id,
    slow.size - 1 as peer_count,
    slow.workload
from placed as slow
inner join placed as middle
    on
        slow.workload = middle.workload
        and slow.accelerator = middle.accelerator
        and slow.accelerator_count = middle.accelerator_count
        and slow.suite is not distinct from middle.suite
        and slow.cohort = middle.cohort
        -- The median of the others.
        and middle.place = slow.size // 2
where slow.place > middle.place
union all
select
    'software_gain' as kind,
    result_id,
    lag(result_id) over rounds as reference_result_id,
    lag(size) over rounds as peer_count,
    workload
from best_of_round
window
    rounds as (partition by workload, accelerator, accelerator_count, submitter, suite order by age)
qualify reference_result_id is not null
