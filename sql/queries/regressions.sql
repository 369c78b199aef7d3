-- One row per regression of a workload, or without one per pooled regression; MLPerf's first.
select * from regression_summaries
where if($workload is null, is_pooled, workload = $workload and not is_pooled)
order by source desc, specification = 'best_supported' desc, specification asc
