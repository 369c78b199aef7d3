-- One row per accelerator of the catalog, with how many public results it has, and how recent.
with measured as (
    select
        accelerator,
        sum(result_count) as result_count,
        max(years) as last_years
    from prediction_cells
    where from_source = 'mlperf'
    group by accelerator
)

select
    accelerators.*,
    coalesce(measured.result_count, 0) as result_count,
    coalesce(measured.last_years, 0) as last_years
from accelerators
left join measured on accelerators.accelerator = measured.accelerator
order by accelerators.accelerator
