-- One row per term of the regressions of which anything could be estimated, pooled ones first.
select
    terms.*,
    models.* exclude (model_id)  -- noqa: RF02
from regression_coefficients as terms
inner join regression_summaries as models on terms.model_id = models.model_id
-- MLPerf's time to train says the same as its throughput and its samples to target.
where models.outcome != 'time_to_train' or models.source = 'inhouse'
qualify
    count(terms.estimate) over (
        partition by models.source, models.workload, models.is_pooled, models.outcome
    ) > 0
order by
    models.is_pooled desc, models.outcome = 'throughput' desc, models.source desc,
    models.workload asc, models.outcome asc, models.specification = 'best_supported' desc,
    models.specification asc, terms.position asc
