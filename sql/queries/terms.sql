-- One row per term of these regressions, with what its regression is of.
select
    terms.*,
    models.* exclude (model_id)  -- noqa: RF02
from regression_coefficients as terms
inner join regression_summaries as models on terms.model_id = models.model_id
where terms.model_id in $ids
order by terms.position
