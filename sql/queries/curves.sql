-- One row per scaling curve of a workload: the one with the most counts and the widest span first.
select * from scaling_summaries
where workload = $workload
order by
    scale_count desc, most_accelerators / fewest_accelerators desc,
    round_order(round) desc nulls first, curve_id asc
