-- One row for each workload's six worst laggards and six largest gains.
select
    gaps.*,
    results.source,
    results.path,
    count(*) over (partition by gaps.workload) as total
from stack_gaps as gaps
inner join results on gaps.result_id = results.result_id
where gaps.workload in $workloads
qualify
    row_number() over (
        partition by gaps.workload, gaps.kind
        order by if(gaps.kind = 'underperformer', -gaps.gap, gaps.gap), gaps.result_id
    ) <= 6
order by gaps.gap desc, gaps.result_id asc
