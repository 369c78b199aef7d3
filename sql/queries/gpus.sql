-- One row per logged GPU, those of the newest run first.
select * from gpu_health
order by
    min(started_at) over (partition by run_id) desc nulls last, run_id asc, host asc, file asc,
    gpu asc
