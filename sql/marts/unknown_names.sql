-- One row per accelerator or benchmark that has results but no entry in the catalog.
select
    'accelerator' as kind,
    matched.accelerator as name,
    count(*) as result_count
from scores
inner join result_accelerators as matched on scores.result_id = matched.result_id
where matched.variant_count = 0
group by matched.accelerator
union all
select
    'benchmark' as kind,
    rules.workload as name,
    count(*) as result_count
from scores
inner join result_workloads as rules on scores.result_id = rules.result_id
where not rules.is_known
group by rules.workload
