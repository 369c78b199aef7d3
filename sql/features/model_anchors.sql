-- One row per result of a team's own that pulls the forecast of transformers toward its stack:
-- the fastest for each workload, model, site, accelerator, count and precision.
select * from modelled_results
qualify
    row_number() over (
        partition by workload, base_model, site, accelerator, accelerator_count, precision
        order by tokens_per_second_per_accelerator desc, result_id asc
    ) = 1
order by result_id
