-- One row per warning on a host of these runs, the worst first.
select findings.*
from host_findings as findings
where
    findings.status = 'warn'
    and findings.host_id in (
        select run_hosts.host_id from run_hosts
        where run_hosts.run_id in $ids
    )
order by findings.severity desc, findings.host_id asc
