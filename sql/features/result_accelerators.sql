-- One row per result that has accelerators: their name and specifications.
-- One that the catalog lacks keeps its stated name and has no specifications.
select
    results.result_id,
    matched.*
from stg_results as results
inner join accelerator_spellings as matched
    on
        results.spelling = matched.spelling
        and results.stated_memory_gb is not distinct from matched.stated_memory_gb
        and results.tdp_w is not distinct from matched.stated_tdp_w
where results.accelerator_count > 0
