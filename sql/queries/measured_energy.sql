-- One row per verified result whose energy was measured, the least for each workload first.
select
    *,
    energy_kj / 60 / minutes as mean_power_kw
from results
where
    is_verified and refiled_of is null and energy_kj is not null
    and ($workload is null or workload = $workload)
order by workload, energy_kj
