-- One row per round, in order.
select * from rounds
order by suite, round_order(round)
