-- One row per value of each choice in a group of layouts, numbers in their order.
select * from layout_effects
where group_id = $group_id
order by choice, try_cast(level as double), level
