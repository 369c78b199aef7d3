-- One row per result of a team's own that names a known transformer, in the forecast's words.
with named as (
    select
        result_id,
        min(spelling) as spelling,
        min(task) as task,
        min(sequence_length) as sequence_length
    from run_models
    group by result_id
)

select
    results.result_id,
    results.workload,
    results.site,
    models.base_model,
    models.parameters,
    models.shape,
    named.task,
    named.sequence_length,
    resolved.accelerator,
    results.accelerator_count,
    plain_precision(results.precision) as precision,
    results.global_batch_size,
    results.micro_batch_size,
    -- A run that states how it is spread has no other kind of parallelism.
    case
        when
            coalesce(results.tensor_parallel, results.pipeline_parallel, results.data_parallel)
            is not null or results.sharding is not null
            then 1
    end as unstated_degree,
    coalesce(results.tensor_parallel, unstated_degree) as tensor_parallel,
    coalesce(results.pipeline_parallel, unstated_degree) as pipeline_parallel,
    coalesce(results.context_parallel, unstated_degree) as context_parallel,
    results.expert_parallel,
    -- The digit in FSDP2 is a version, and no ZeRO stage.
    regexp_replace(lower(results.sharding), 'fsdp[ _-]?v?[12]', 'fsdp') as stated_sharding,
    case
        when regexp_matches(stated_sharding, '2|grad') then 'zero2'
        when regexp_matches(stated_sharding, '1|optim') then 'zero1'
        when regexp_matches(stated_sharding, '3|full|fsdp|hybrid|hsdp|true') then 'zero3'
        when regexp_matches(stated_sharding, '0|no|ddp|false') then 'none'
    end as sharding,
    case
        when results.activation_checkpointing then 'full'
        when not results.activation_checkpointing then 'none'
    end as activation_checkpointing,
    coalesce(results.tokens_per_second, results.samples_per_second * named.sequence_length)
    / results.accelerator_count as tokens_per_second_per_accelerator
from named
inner join results on named.result_id = results.result_id
inner join forecast_results as resolved on named.result_id = resolved.result_id
inner join forecast_chips as chips on resolved.accelerator = chips.accelerator
inner join model_spellings as models
    on
        named.spelling = models.spelling
        and named.sequence_length is not distinct from models.sequence_length
where models.problem is null and tokens_per_second_per_accelerator is not null
