-- One row per in-house run and description of a host that it ran on.
-- A table may span many machines, so a host goes only with the runs on its accelerator.
with described as (
    select
        * exclude (run_files, evidence),
        unnest(run_files) as run_file
    from stg_hosts
),

sightings as (
    select
        run_key,
        run_id,
        accelerator,
        also_seen_in,
        unnest([file] || coalesce(also_seen_in, [])) as run_file
    from distinct_runs
    where exists (select 1 from stg_hosts)
)

select distinct
    sightings.run_key,
    described.host_id,
    described.settings_key
from sightings
inner join described on sightings.run_file = described.run_file
where
    case
        when described.run_id is null
            then coalesce(chip_of(described.accelerator) = chip_of(sightings.accelerator), true)
        -- A run that a tracker also saw may bear the tracker's name.
        else described.run_id = sightings.run_id or sightings.also_seen_in is not null
    end
