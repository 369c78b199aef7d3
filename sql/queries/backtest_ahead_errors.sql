-- One row per situation and horizon of the test of predict's answers, with and without the gain.
select * from backtest_ahead
where round is null
order by situation desc, rounds_ahead asc, is_gain_applied asc
