-- One row per host that checked files describe, in the files' order.
select evidence from stg_hosts
order by file, host
