-- One row per result that the backtest may predict.
select * from forecast_results
where source = 'mlperf'
order by result_id
