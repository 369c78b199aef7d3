-- One row per run of either source. An implausible run is of no result until it is confirmed.
select * from stg_mlperf_runs
union all by name
select  -- noqa: AM07
    'inhouse' as source,
    if(run_id in (select held.run_id from implausible_runs as held where held.is_held), null, result_id) as result_id,
    run_id,
    file,
    line,
    status,
    failure,
    started_at,
    minutes,
    samples_per_second,
    tokens_per_second,
    mfu,
    average_power_w,
    energy_kj,
    energy_scope,
    final_loss,
    final_quality,
    quality_metric,
    samples_count,
    epoch_num,
    step_num,
    train_samples,
    global_batch_size,
    scaling_factor
from stg_inhouse_runs
