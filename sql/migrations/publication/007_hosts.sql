-- Lets answers read a publication from before format 7, in which no host is described.
create temp view run_hosts as
select
    null::text as run_id,
    null::text as host_id
where false;

create temp view hosts as
select
    null::text as host_id,
    null::timestamp as recorded_at,
    null::text as host_settings
where false;

create temp view host_findings as
select
    null::text as host_id,
    null::text as host,
    null::text as "check",
    null::text as status,
    null::text as found,
    null::text as command,
    null::bigint as severity,
    null::text[] as settings
where false;
