-- One row per in-house configuration that states a layout, failed ones too, and per workload,
-- accelerator and count of MLPerf's, its fastest result that logged one.
with tried as (
    select
        runs.result_id as layout_id,
        runs.workload,
        runs.accelerator,
        runs.accelerator_count,
        runs.tensor_parallel,
        runs.pipeline_parallel,
        runs.context_parallel,
        runs.expert_parallel,
        runs.data_parallel,
        runs.sharding,
        runs.micro_batch_size,
        runs.activation_checkpointing,
        runs.global_batch_size,
        nullif(concat_ws(
            ', ', runs.provider, runs.system, runs.precision, runs.framework_version,
            'CUDA ' || runs.cuda_version, printf('%g W', runs.power_cap_w),
            printf('%g MHz', runs.clock_mhz), runs.optimizer, runs.variant
        ), '') as setup,
        count_if(runs.status = 'failed') as failed_count,
        count_if(runs.failure = 'out_of_memory') > 0 as ran_out_of_memory,
        avg(logs.temp_spread_c) as temp_spread_c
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
    group by all
),

own as (
    select
        tried.* exclude (ran_out_of_memory),  -- noqa: RF02
        'inhouse' as source,
        results.result_id,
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
    left join results on tried.layout_id = results.result_id
),

together as (
    select * from own
    union all by name
    select  -- noqa: AM07
        result_id as layout_id,
        workload,
        accelerator,
        accelerator_count,
        tensor_parallel,
        pipeline_parallel,
        context_parallel,
        expert_parallel,
        micro_batch_size,
        global_batch_size,
        source,
        round,
        submitter,
        result_id,
        run_count,
        minutes,
        samples_per_second,
        tokens_per_second,
        mfu,
        'success' as outcome
    from comparable_results
    where is_verified and coalesce(tensor_parallel, pipeline_parallel) is not null
    qualify
        row_number() over (
            partition by workload, accelerator, accelerator_count order by minutes, result_id
        ) = 1
),

scored as (
    select
        together.*,
        measured.relative_error,
        measured.kj_per_minute * measured.job_minutes as job_energy_kj,
        concat_ws(
            '/', together.workload, together.accelerator, together.accelerator_count,
            together.source, together.setup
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
