-- One row: the power that measured MLPerf systems drew, as multiples of their accelerators' TDP.
with ratios as (
    select energy_kj * 1000 / 60 / minutes / accelerator_count / tdp_w as ratio
    from results
    where is_verified and refiled_of is null and ratio is not null
)

select
    count(*) as systems,
    min(ratio) as lowest,
    max(ratio) as highest
from ratios
