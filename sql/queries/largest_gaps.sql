-- One row per gap on equal hardware: the worst laggards first, and then the largest gains.
select * from stack_gaps
where $workload is null or workload = $workload
order by kind desc, if(kind = 'underperformer', -gap, gap) asc, result_id asc
