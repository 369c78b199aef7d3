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
