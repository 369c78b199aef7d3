-- One row per setting of up to 60 sweeps that have energy; each workload's first before any second.
with placed as (
    select
        *,
        if(lever = 'clock_mhz', clock_mhz, power_cap_w) as setting,
        dense_rank() over (
            partition by workload order by accelerator asc, global_batch_size desc, sweep_id asc
        ) as turn
    from power_sweeps
    where energy_saving is not null
)

select * from placed
qualify dense_rank() over (order by turn, workload) <= 60
order by workload asc, turn asc, setting desc
