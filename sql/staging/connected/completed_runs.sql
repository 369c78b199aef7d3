-- One row per run in scheduled_runs, with what its telemetry tells, and the field that it still
-- lacks. A job that broke off fails a run that has only a time, which is then of less work.
with machines as (
    select
        window_key,
        if(count(distinct accelerator) = 1, min(accelerator), null) as accelerator,
        if(count(distinct driver_version) = 1, min(driver_version), null) as driver_version
    from pulled_gpus
    group by window_key
),

filled as (
    select
        runs.* replace (
            coalesce(runs.accelerator, machines.accelerator, runs.job_accelerator) as accelerator,
            coalesce(runs.driver_version, machines.driver_version) as driver_version,
            coalesce(
                runs.samples_per_second,
                runs.samples_per_second_per_accelerator * runs.accelerator_count
            ) as samples_per_second,
            coalesce(
                runs.tokens_per_second,
                runs.tokens_per_second_per_accelerator * runs.accelerator_count
            ) as tokens_per_second
        )
    from scheduled_runs as runs
    left join machines on runs.window_key = machines.window_key
),

judged as (
    select
        *,
        status = 'success' and job_ended_at is not null and job_state != 'completed'
        and coalesce(samples_per_second, tokens_per_second, mfu) is null as is_cut_short
    from filled
)

select
    * exclude (
        is_cut_short, job_accelerator, job_ended_at, window_start, window_end,
        samples_per_second_per_accelerator, tokens_per_second_per_accelerator
    ) replace (
        if(is_cut_short, 'failed', status) as status,
        if(is_cut_short, nullif(job_state, 'failed'), failure) as failure
    ),
    case
        when status != 'success' or is_cut_short then null
        when accelerator is null and accelerator_count is null
            then ['accelerator', 'accelerator_count']
        when accelerator is null then ['accelerator']
        when accelerator_count is null then ['accelerator_count']
    end as lacking
from judged
