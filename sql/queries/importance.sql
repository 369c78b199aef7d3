-- One row per outcome and group of variables of these workloads, the most important first.
-- The ends of each interval are also given as shares of all positive importance.
with totals as (
    select
        *,
        coalesce(nullif(sum(greatest(importance, 0)) over (partition by workload, outcome), 0), 1)
            as total
    from feature_importance
    where workload in $workloads
)

select
    *,
    greatest(importance_low, 0) / total as share_low,
    least(greatest(importance_high, 0) / total, 1) as share_high
from totals
where reason is null
order by outcome desc, importance desc, variables asc
