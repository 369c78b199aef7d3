-- One row for up to 200 described hosts with the outcomes of their checks, the most faults first.
with outcomes as (
    select
        host_id,
        count(*) filter (where status = 'warn') as fault_count,
        count(*) filter (where status = 'ok') as passed_count,
        count(*) filter (where status = 'unknown') as unknown_count
    from host_findings
    group by host_id
)

select
    hosts.*,
    outcomes.fault_count,
    outcomes.passed_count,
    outcomes.unknown_count,
    count(*) over () as total,
    count(*) filter (where outcomes.fault_count > 0) over () as faulty_total
from hosts
inner join outcomes on hosts.host_id = outcomes.host_id
order by outcomes.fault_count desc, hosts.host asc, hosts.host_id asc
limit 200
