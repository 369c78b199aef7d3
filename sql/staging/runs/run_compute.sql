-- One row per successful in-house run of a known model: its arithmetic, against the peak.
with modelled as (
    select
        runs.run_id,
        runs.precision,
        runs.accelerator_count,
        models.base_model,
        if(named.task = 'lora', models.lora_flops_per_token, models.flops_per_token) as flops,
        coalesce(runs.tokens_per_second, runs.samples_per_second * named.sequence_length) as rate,
        if(runs.samples_per_second is null, runs.mfu, null) as mfu,
        coalesce(peak_tflops(runs.bf16_tflops, runs.fp16_tflops), limits.half_tflops) as half,
        coalesce(runs.fp8_tflops, limits.fp8_tflops) as fp8,
        coalesce(runs.fp4_tflops, limits.fp4_tflops) as fp4
    from run_models as named
    inner join stg_inhouse_runs as runs on named.run_id = runs.run_id
    inner join model_spellings as models
        on
            named.spelling = models.spelling
            and named.sequence_length is not distinct from models.sequence_length
    left join accelerator_limits as limits on runs.accelerator = limits.accelerator
    where runs.status = 'success' and models.problem is null
)

select
    run_id,
    base_model,
    rate * flops / accelerator_count / 1e12 as tflops,
    peak_at(coalesce(precision, 'fp8'), half, fp8, fp4) as most_tflops,
    nullif(mfu, 0) * peak_at(precision, half, fp8, fp4) * 1e12 * accelerator_count / flops
        as tokens_per_second_by_mfu
from modelled
