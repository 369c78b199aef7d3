-- One row per run in merged_runs, with what its job tells, and the hours that it had its hosts.
-- A job's count and times are a run's only if no other run shares the job.
with named as (
    select
        *,
        unnest([job_id, array_job_id]) as name
    from slurm_jobs
    where started_at is not null
),

-- Job ids come round again, and of a requeued job the last attempt counts.
nearest as (
    select
        runs.run_key,
        jobs.*,
        jobs.started_at <= after_minutes(runs.started_at, coalesce(runs.minutes, 0))
        and runs.started_at <= coalesce(jobs.ended_at, runs.started_at) as is_during
    from merged_runs as runs
    inner join named as jobs on runs.job_id = jobs.name
    where
        coalesce(runs.started_at > jobs.started_at - interval 1 day, true)
        and coalesce(runs.started_at < jobs.ended_at + interval 1 day, true)
    qualify
        row_number() over (
            partition by runs.run_key
            order by
                if(is_during, 0, abs(epoch(runs.started_at - jobs.started_at))) asc,
                jobs.started_at desc
        ) = 1
),

jobs as (
    select
        *,
        count(*) over (partition by job_id, started_at, hosts) = 1 as is_alone
    from nearest
),

joined as (
    select
        runs.* replace (
            coalesce(runs.accelerator_count, nullif(own.accelerator_count, 0)) as accelerator_count,
            case
                when own.accelerator_count != runs.accelerator_count then runs.node_count
                else coalesce(runs.node_count, nullif(own.node_count, 0))
            end as node_count,
            -- A tracker knows only the host that logged.
            coalesce(own.hosts, runs.hosts, jobs.hosts) as hosts,
            coalesce(runs.started_at, own.started_at) as started_at,
            coalesce(runs.minutes, if(own.ended_at is null, null, nullif(own.minutes, 0)))
                as minutes
        ),
        jobs.accelerator as job_accelerator,
        jobs.state as job_state,
        own.started_at as job_started_at,
        own.ended_at as job_ended_at
    from merged_runs as runs
    left join jobs on runs.run_key = jobs.run_key
    left join jobs as own on runs.run_key = own.run_key and own.is_alone
),

timed as (
    select
        *,
        after_minutes(started_at, minutes) as ended_at,
        -- A log by a local clock lies beside its job.
        coalesce(
            started_at < job_started_at - interval 5 minute
            or ended_at > job_ended_at + interval 5 minute,
            false
        ) as is_beside_its_job,
        if(is_beside_its_job, job_started_at, started_at) as window_start,
        if(is_beside_its_job, job_ended_at, ended_at) as window_end
    from joined
)

select
    * exclude (job_started_at, ended_at, is_beside_its_job),
    case
        when
            hosts is not null and window_end > window_start
            -- A run that outlasts its job had other hosts, or none, for a part of its time.
            and minutes <= epoch(window_end - window_start) / 60 + 5
            then stable_hash([
                hosts, window_start::varchar, window_end::varchar, accelerator_count::varchar
            ])
    end as window_key
from timed
