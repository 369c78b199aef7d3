-- One row per curve and count: its fastest result, against that of the curve's smallest count.
-- A curve keeps to one round, or to one in-house setup, so that software never passes for scale.
with placed as (
    select
        result_id,
        workload,
        accelerator,
        accelerator_count,
        node_count,
        source,
        round,
        submitter,
        global_batch_size,
        measure,
        to_target,
        minutes,
        samples_per_second,
        tokens_per_second,
        job_minutes,
        job_accelerator_minutes,
        relative_error,
        case
            when source = 'inhouse'
                then concat_ws(
                    ', ', provider, system, precision, framework_version, container_version,
                    'CUDA ' || cuda_version, 'driver ' || driver_version, 'NCCL ' || nccl_version,
                    printf('%g W', power_cap_w), printf('%g MHz', clock_mhz), optimizer, variant
                )
        end as setup,
        concat_ws(
            '/', workload, accelerator, coalesce(round_name(suite, round), source),
            nullif(setup, '')
        ) as curve_id
    from comparable_results
    where accelerator_count > 0
),

fastest as (
    select
        *,
        count(*) over same_count as result_count
    from placed
    window same_count as (partition by curve_id, accelerator_count)
    qualify row_number() over (same_count order by job_minutes, result_id) = 1
),

smallest as (
    select * from fastest
    qualify row_number() over (partition by curve_id order by accelerator_count) = 1
)

select
    point.* replace (nullif(point.setup, '') as setup),
    base.job_minutes / point.job_minutes as speedup,
    base.job_accelerator_minutes / point.job_accelerator_minutes as efficiency,
    case
        when point.measure != 'minutes' then 1 / efficiency
        else
            coalesce(
                base.samples_per_second / point.samples_per_second,
                base.tokens_per_second / point.tokens_per_second
            ) * point.accelerator_count / base.accelerator_count
    end as throughput_loss,
    -- What throughput leaves unexplained: more samples, and the review's scaling factor for them.
    case when point.to_target then 1 / efficiency / throughput_loss end as convergence_loss
from fastest as point
inner join smallest as base on point.curve_id = base.curve_id
