-- Where a scheduler ran an in-house run, and how its log says that its time was spent.
alter table stated_runs add column job_id varchar;
alter table stated_runs add column hosts varchar;
alter table stated_runs add column step_time_s double;
alter table stated_runs add column step_time_low_s double;
alter table stated_runs add column step_time_high_s double;
alter table stated_runs add column timed_steps bigint;
alter table stated_runs add column startup_s double;
alter table stated_runs add column checkpoint_s double;
alter table stated_runs add column stall_s double;
alter table stated_runs add column restart_count bigint;

-- Made here, because SQL reads these before any connection has filled them.
-- schemas/connected.py describes the columns.
create table pulled_runs as
select
    * exclude (entry, first_seen_at),
    null::varchar as item,
    null::varchar as connection,
    null::varchar as format,
    null::double as samples_per_second_per_accelerator,
    null::double as tokens_per_second_per_accelerator,
    null::double as sampled_power_w
from stated_runs
where false;

create table pulled_jobs (
    item varchar,
    connection varchar,
    line bigint,
    job_id varchar,
    array_job_id varchar,
    state varchar,
    started_at timestamp,
    ended_at timestamp,
    minutes double,
    node_count bigint,
    hosts varchar,
    accelerator varchar,
    accelerator_count bigint
);
