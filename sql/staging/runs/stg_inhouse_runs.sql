-- One row per in-house run, with the id of its result: a hash of the settings in id_fields.sql.
with recorded as (
    select
        run_key,
        stable_hash(list_sort(list(distinct settings_key))) as host_settings
    from hosts_of_runs
    where settings_key is not null
    group by run_key
),

resolved as (
    select
        runs.* replace (
            names.workload as workload,
            matched.accelerator as accelerator,
            if(names.benchmark is null, null, coalesce(runs.division, 'closed')) as division,
            names.benchmark is not null
            or coalesce(runs.to_target, runs.is_benchmark, false) as to_target
        ),
        names.benchmark,
        recorded.host_settings
    from distinct_runs as runs
    inner join run_workloads as names on runs.run_key = names.run_key
    left join recorded on runs.run_key = recorded.run_key
    left join accelerator_spellings as matched
        on
            runs.accelerator = matched.spelling
            and runs.memory_gb is not distinct from matched.stated_memory_gb
            and runs.tdp_w is not distinct from matched.stated_tdp_w
),

keyed as (
    select
        *,
        struct_pack(
            *columns(result_id_fields()),
            benchmark := benchmark,
            -- How long it takes to reach a target is an outcome, and not a setting.
            epochs := if(to_target, null, epochs),
            steps := if(to_target, null, steps)
        ) as settings,
        struct_pack(*columns(added_settings())) as added
    from resolved
),

-- Hashing is most of the work, so it is done once for all runs that are alike.
configurations as materialized (
    select
        settings,
        added,
        workload,
        accelerator,
        division,
        to_target,
        benchmark,
        host_settings,
        min(run_key) as first_key,
        list(run_key) as run_keys,
        count(coalesce(min(power_cap_w), min(clock_mhz))) over (partition by workload) > 0
            as is_swept
    from keyed
    group by settings, added, workload, accelerator, division, to_target, benchmark, host_settings
),

added_values as (
    select
        first_key,
        settings,
        unnest(added_settings()) as name,
        unnest(json_extract_string(to_json(added), added_settings())) as value
    from configurations
),

separating as (
    select * from added_values
    where value is not null
    qualify count(distinct value) over (partition by settings, name) > 1
),

separated as (
    select
        first_key,
        list([name, value] order by name) as added
    from separating
    group by first_key
),

identified as (
    select
        configurations.*,
        struct_insert(configurations.settings, added := separated.added) as hashed,
        'inhouse-' || stable_hash(hashed) as result_id,
        -- The same for runs that are alike in everything but their power cap and clock.
        case
            when configurations.is_swept
                then stable_hash(struct_update(hashed, power_cap_w := null, clock_mhz := null))
        end as sweep_key
    from configurations
    left join separated on configurations.first_key = separated.first_key
),

members as (
    select
        *,
        unnest(run_keys) as run_key
    from identified
),

configured as (
    select
        runs.* replace (
            members.workload as workload,
            members.accelerator as accelerator,
            members.division as division,
            members.to_target as to_target
        ),
        members.benchmark,
        runs.workload as stated_workload,
        runs.accelerator as stated_accelerator,
        members.host_settings,
        members.result_id,
        members.sweep_key,
        run_names.unique_id
    from distinct_runs as runs
    inner join members on runs.run_key = members.run_key
    inner join run_names on runs.run_key = run_names.run_key
),

-- Telemetry of all its GPUs gives a run the power and energy that it does not state itself.
-- A log much longer than the run is also of other work, and a shorter one gives only the power.
-- A tracker's samples come last, as they are of one machine.
logged as (
    select
        runs.* replace (
            coalesce(runs.average_power_w, logs.average_power_w, runs.sampled_power_w)
                as average_power_w
        ),
        case
            when
                runs.average_power_w is null
                and logs.minutes >= 0.9 * coalesce(runs.minutes, logs.minutes + logs.gap_minutes)
                then nullif(logs.energy_kj, 0)
        end as logged_energy_kj
    from configured as runs
    left join run_telemetry as logs
        on
            runs.unique_id = logs.run_id
            and runs.accelerator_count = logs.gpu_count
            and coalesce(logs.minutes <= 1.25 * runs.minutes, true)
)

select
    * exclude (unique_id, logged_energy_kj) replace (
        unique_id as run_id,
        coalesce(
            energy_kj, logged_energy_kj, average_power_w * accelerator_count * minutes * 60 / 1000
        ) as energy_kj
    ),
    run_id as stated_run_id,
    site(provider, system) as site,
    case
        when energy_kj is not null then if(scaling_factor is null, 'stated', 'system')
        when coalesce(logged_energy_kj, average_power_w * minutes) is not null then 'accelerators'
    end as energy_scope
from logged
