-- One row per public result that its submitter also had in an earlier round, on like hardware.
select
    later.source,
    later.accelerator,
    later.round,
    later.job_minutes,
    earlier.round as earlier_round,
    earlier.job_minutes as earlier_job_minutes
from stack_pairs as pairs
inner join backtest_results as later on pairs.result_id = later.result_id
inner join backtest_results as earlier on pairs.reference_result_id = earlier.result_id
where pairs.kind = 'software_gain'
order by later.result_id
