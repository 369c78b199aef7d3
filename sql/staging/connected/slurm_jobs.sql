-- One row per job of a scheduler, however many connections gave it.
select * exclude (item) from pulled_jobs
qualify
    row_number() over (
        partition by job_id, started_at, hosts order by ended_at desc, minutes desc, connection asc
    ) = 1
