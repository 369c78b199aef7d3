-- One row per description of a host, from the inbox or a connected folder.
with stated as (
    select
        * exclude (entry) replace (
            inbox_file(file) as file,
            list_transform(run_files, lambda path: inbox_file(path)) as run_files
        )
    from stated_hosts
    union all by name
    select * exclude (item) from pulled_hosts  -- noqa: AM07
)

select
    *,
    'host-' || stable_hash([file, host]) as host_id
from stated
qualify row_number() over (partition by file, host order by evidence) = 1
