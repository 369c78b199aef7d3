-- One row per run of a trial pull whose hardware is unknown, in the order of their names.
select
    file as path,
    line,
    reason
from incomplete_runs
order by path, line
