-- One row per price of checked files, in the files' order.
select * from prices
order by item, line
