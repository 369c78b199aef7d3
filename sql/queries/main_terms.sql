-- One row per term that is supported, or was estimated in a pooled regression of throughput.
select
    terms.*,
    models.* exclude (model_id)  -- noqa: RF02
from regression_coefficients as terms
inner join regression_summaries as models on terms.model_id = models.model_id
where
    terms.verdict = 'supported'
    or (models.is_pooled and models.outcome = 'throughput' and terms.effect is not null)
order by
    models.is_pooled desc, models.source desc, models.workload asc,
    models.outcome = 'throughput' desc, models.model_id desc, terms.position asc
