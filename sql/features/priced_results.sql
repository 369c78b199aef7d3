-- One row per result that may have a cost: what a price is matched to, and multiplied by.
select
    results.result_id,
    results.workload,
    results.accelerator,
    names.variants,
    results.accelerator_count,
    results.site,
    results.job_minutes
from measured_results as results
inner join result_accelerators as names on results.result_id = names.result_id
