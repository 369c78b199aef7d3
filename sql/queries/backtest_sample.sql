-- One row for up to 1,500 results that were predicted from earlier rounds, and not tuned on.
select
    trials.*,
    count(*) over () as total,
    results.* exclude (result_id, workload, round, accelerator, accelerator_count)  -- noqa: RF02
from backtest_predictions as trials
inner join results on trials.result_id = results.result_id
where trials.test = 'forward' and trials.round in (select backtest.round from backtest)
order by trials.situation desc, hash(trials.result_id) asc
limit 1500
