-- One row per run, tied to its result, in minutes and kilojoules.
select
    'mlperf' as source,
    results.suite,
    results.result_id,
    results.result_id || '/' || parse_filename(runs.path, 'forward_slash') as run_id,
    round_file(runs.round, runs.path) as file,
    runs.*,
    epoch_ms(runs.start_ms::bigint) as started_at,
    (runs.stop_ms - runs.start_ms) / 60000 as minutes,
    runs.system_power_w * (runs.stop_ms - runs.start_ms) / 1000000 as energy_kj,
    'system' as energy_scope
from mlperf_runs as runs
inner join stg_mlperf_results as results
    on runs.round = results.round and parse_dirpath(runs.path, 'forward_slash') = results.path
