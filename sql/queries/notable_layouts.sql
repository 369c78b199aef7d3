-- One row per layout of a team's 100 largest groups that have more than one.
with sized as (
    select
        *,
        count(*) over (partition by group_id) as size
    from parallel_layouts
    where source = 'inhouse'
)

select
    *,
    count(distinct group_id) over () as total
from sized
where size > 1
qualify dense_rank() over (order by size desc, group_id asc) <= 100
order by size desc, group_id asc, rank asc, layout_id asc
