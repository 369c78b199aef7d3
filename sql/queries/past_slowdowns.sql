-- The latest slowdowns that are no longer news.
select * from slowdowns
where slowdown_id not in $ids
order by found_at desc, slowdown_id asc
limit 20
