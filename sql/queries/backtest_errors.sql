-- One row per situation of the backtest, over all workloads and rounds.
select * from backtest
where workload = 'pooled' and round is null and (test = 'forward' or model = 'throughput')
order by test asc, model asc, situation desc
