-- One row if all runs of a workload, or of a whole source, train until they reach a quality.
select source from results
where source = $source and ($workload is null or workload = $workload)
group by source
having bool_and(to_target)
