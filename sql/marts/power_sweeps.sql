-- One row per sweep and setting. A sweep is the results that are alike but for cap, or for clock.
with run_energies as (
    select
        runs.result_id,
        coalesce(runs.energy_kj / runs.minutes, runs.average_power_w) * case results.measure
            when 'minutes' then runs.minutes
            when 'tokens_per_second' then 1 / runs.tokens_per_second
            else 1 / runs.samples_per_second
        end as energy
    from inhouse_runs as runs
    inner join measured_results as results on runs.result_id = results.result_id
    where runs.status = 'success' and coalesce(runs.power_cap_w, runs.clock_mhz) is not null
),

energy_errors as (
    select
        result_id,
        stddev_samp(ln(energy)) / sqrt(count(energy)) as energy_error
    from run_energies
    group by result_id
),

settings as (
    select
        results.result_id,
        results.workload,
        results.accelerator,
        results.accelerator_count,
        results.global_batch_size,
        results.optimizer,
        results.power_cap_w,
        results.clock_mhz,
        results.run_count,
        results.average_power_w,
        results.job_minutes,
        results.relative_error,
        results.scope,
        filed.sweep_key,
        energy_errors.energy_error,
        results.kj_per_minute * results.job_minutes as energy,
        count_if(results.power_cap_w is null) over (partition by filed.sweep_key) as uncapped_count,
        max(results.clock_mhz) over same_cap / min(results.clock_mhz) over same_cap as clock_range
    from measured_results as results
    inner join stg_results as filed on results.result_id = filed.result_id
    left join energy_errors on results.result_id = energy_errors.result_id
    where filed.sweep_key is not null
    window same_cap as (partition by filed.sweep_key, results.power_cap_w)
),

-- A clock that barely varies under any one cap was measured, and not set.
clocked as (
    select
        *,
        coalesce(max(clock_range) over (partition by sweep_key) > 1.03, false) as is_clock_set
    from settings
),

levers as (
    select
        *,
        'power_cap_w' as lever,
        power_cap_w as setting,
        if(is_clock_set, clock_mhz, null) as held
    from clocked
    where power_cap_w is not null
    union all
    select
        * replace (0 as uncapped_count),
        'clock_mhz' as lever,
        clock_mhz as setting,
        power_cap_w as held
    from clocked
    where is_clock_set and clock_mhz is not null
),

-- Results that differ only in a measured clock are repeats.
swept as (
    select
        * replace (
            avg(job_minutes) over repeats as job_minutes,
            avg(energy) over repeats as energy,
            avg(average_power_w) over repeats as average_power_w,
            avg(clock_mhz) over repeats as clock_mhz,
            sum(run_count) over repeats as run_count,
            coalesce(
                stddev_samp(ln(job_minutes)) over repeats / sqrt(count(*) over repeats),
                relative_error
            ) as relative_error,
            coalesce(
                stddev_samp(ln(energy)) over repeats / sqrt(count(*) over repeats), energy_error
            ) as energy_error
        ),
        left(stable_hash([sweep_key, lever, held::varchar]), 8) as sweep_id
    from levers
    window repeats as (partition by sweep_key, lever, held, setting)
    qualify row_number() over (repeats order by result_id) = 1
),

related as (
    select
        *,
        job_minutes / first(job_minutes) over highest_first as time_ratio,
        -- A whole system's energy does not compare with that of its accelerators alone.
        case
            when scope = first(scope) over highest_first
                then energy / first(energy) over highest_first
        end as energy_ratio,
        if(setting = first(setting) over highest_first, null, 1.96) as z,
        exp(z * sqrt(relative_error ** 2 + first(relative_error) over highest_first ** 2))
            as time_margin,
        exp(z * sqrt(energy_error ** 2 + first(energy_error) over highest_first ** 2))
            as energy_margin
    from swept
    window highest_first as (partition by sweep_key, sweep_id order by setting desc)
    qualify count(*) over (partition by sweep_key, sweep_id) > 1
)

select
    *,
    energy as job_energy_kj,
    time_ratio - 1 as slowdown,
    time_ratio / time_margin - 1 as slowdown_low,
    time_ratio * time_margin - 1 as slowdown_high,
    1 - energy_ratio as energy_saving,
    1 - energy_ratio * energy_margin as energy_saving_low,
    1 - energy_ratio / energy_margin as energy_saving_high,
    energy_ratio < coalesce(min(energy_ratio) over faster, 'infinity') as is_pareto,
    if(
        energy_ratio is null,
        null,
        row_number() over (sweep order by energy_ratio, time_ratio) = 1
    ) as is_lowest_energy,
    if(
        energy_ratio is null,
        null,
        row_number() over (sweep order by energy_ratio * time_ratio, time_ratio) = 1
    ) as is_lowest_energy_time
from related
window
    sweep as (partition by sweep_key, sweep_id),
    faster as (
        partition by sweep_key, sweep_id
        order by time_ratio, energy_ratio rows between unbounded preceding and 1 preceding
    )
