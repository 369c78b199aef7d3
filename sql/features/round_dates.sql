-- One row per round that has runs: when they were measured.
-- The median, because some clocks are wrong and some logs come from earlier rounds.
select
    suite,
    round,
    median(started_at) as measured_at
from stg_mlperf_runs
group by suite, round
