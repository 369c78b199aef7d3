-- One row per single run: every in-house one, and MLPerf's where their result has a score.
select
    runs.run_id,
    scores.result_id,
    runs.file,
    runs.line,
    runs.status,
    runs.failure,
    scored_runs.run_id is not null as is_scored,
    runs.started_at,
    runs.minutes,
    samples.samples_to_target,
    coalesce(samples.samples_to_target / (runs.minutes * 60), runs.samples_per_second)
        as samples_per_second,
    runs.tokens_per_second,
    runs.energy_kj,
    runs.final_loss,
    runs.final_quality,
    runs.quality_metric,
    runs.global_batch_size
from stg_runs as runs
left join scores on runs.result_id = scores.result_id
left join scored_runs on runs.run_id = scored_runs.run_id
left join run_samples as samples on runs.run_id = samples.run_id
where scores.result_id is not null or runs.source = 'inhouse'
