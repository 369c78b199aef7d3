-- schemas/hosts.py describes the columns.
create table stated_hosts (
    entry varchar not null,
    host varchar not null,
    file varchar not null,
    run_files varchar[],
    run_id varchar,
    accelerator varchar,
    settings_key varchar,
    evidence varchar not null
);
