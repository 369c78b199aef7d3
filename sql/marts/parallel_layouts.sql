-- One row per in-house configuration that states a layout, failed ones too, and per workload,
-- accelerator and count of MLPerf's, its fastest result that logged one.
with tried as (
    select
        runs.* exclude (minutes, samples_per_second, tokens_per_second, mfu),  -- noqa: RF02
        count_if(runs.status = 'failed') over same as failed_count,
        count_if(runs.failure = 'out_of_memory') over same > 0 as ran_out_of_memory,
        avg(logs.temp_spread_c) over same as temp_spread_c
    from stg_inhouse_runs as runs
    left join run_telemetry as logs on runs.run_id = logs.run_id
    anti join implausible_runs as doubted on runs.run_id = doubted.run_id and doubted.is_held
    where
        runs.status != 'unfinished'
        and runs.accelerator is not null
        and runs.accelerator_count is not null
        and concat(
            runs.tensor_parallel, runs.pipeline_parallel, runs.context_parallel,
            runs.expert_parallel, runs.data_parallel, runs.sharding, runs.micro_batch_size
        ) != ''
    window same as (partition by runs.result_id)
    qualify row_number() over (same order by runs.run_id) = 1
),

own as (
    select
        tried.* replace (results.result_id as result_id),
        tried.result_id as layout_id,
        'inhouse' as source,
        concat_ws(
            ', ', tried.provider, tried.system, tried.precision, tried.framework_version,
            'CUDA ' || tried.cuda_version, printf('%g W', tried.power_cap_w),
            printf('%g MHz', tried.clock_mhz), tried.optimizer, tried.variant
        ) as setup,
        results.run_count,
        results.minutes,
        results.samples_per_second,
        results.tokens_per_second,
        results.mfu,
        case
            when results.result_id is not null then 'success'
            when tried.ran_out_of_memory then 'out_of_memory'
            else 'failed'
        end as outcome
    from tried
    left join results on tried.result_id = results.result_id
),

together as (
    select * from own
    union all by name
    select  -- noqa: AM07
        *,
        result_id as layout_id,
        'success' as outcome,
        '' as setup
    from comparable_results
    where is_verified and coalesce(tensor_parallel, pipeline_parallel) is not null
    qualify
        row_number() over (
            partition by workload, accelerator, accelerator_count order by minutes, result_id
        ) = 1
),

scored as (
    select
        together.* replace (
            measured.job_minutes as job_minutes,
            measured.relative_error as relative_error,
            measured.kj_per_minute * measured.job_minutes as job_energy_kj,
            nullif(together.setup, '') as setup
        ),
        concat_ws(
            '/', together.workload, together.accelerator, together.accelerator_count,
            together.source, nullif(together.setup, '')
        ) as group_id,
        -- MFU ranks a group where more of it has that than the workload's measure.
        if(
            count(measured.job_minutes) over alike >= count(together.mfu) over alike,
            1 / measured.job_minutes,
            nullif(together.mfu, 0)
        ) as speed,
        together.accelerator_count / coalesce(together.tensor_parallel, 1)
        / coalesce(together.pipeline_parallel, 1) / coalesce(together.context_parallel, 1)
            as replicas
    from together
    left join measured_results as measured on together.result_id = measured.result_id
    window alike as (
        partition by
            together.workload, together.accelerator, together.accelerator_count, together.source,
            together.setup
    )
)

select
    * replace (
        coalesce(data_parallel, if(replicas = floor(replicas), replicas::bigint, null))
            as data_parallel
    ),
    speed / max(speed) over (partition by group_id) as relative_speed,
    if(speed is null, null, rank() over (partition by group_id order by speed desc)) as rank
from scored
