-- One row per layout: the largest group first, and within a group the fastest first.
select * from parallel_layouts
where $workload is null or workload = $workload
order by
    count(*) over (partition by group_id) desc, workload asc, accelerator asc,
    accelerator_count asc, group_id asc, rank asc, outcome desc, tensor_parallel asc,
    pipeline_parallel asc, layout_id asc
