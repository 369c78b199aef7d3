-- When each version of a run was first seen, who vouches for it, and what has left the store.
alter table stated_runs add column confirmed boolean;
alter table stated_runs add column excess_mfu double;
alter table stated_runs add column first_seen_at timestamp;
alter table inhouse_sources add column sha256 varchar;

update stated_runs set first_seen_at = entries.read_at
from inhouse_entries as entries
where stated_runs.entry = entries.entry;

-- schemas/marts.py describes the columns, under inhouse_changes.
create table inhouse_departures (
    changed_at timestamp not null,
    file varchar not null,
    change varchar not null,
    run_count bigint not null,
    kept_as varchar
);
