-- One row per in-house run, with its id: its own name, unless it has none or shares it.
select
    run_key,
    case
        when run_id is null then 'inhouse-' || run_key
        when
            count(*) over (partition by run_id) > 1
            or run_id in (select public.run_id from stg_mlperf_runs as public)
            then run_id || '#' || run_key
        else run_id
    end as unique_id
from distinct_runs
