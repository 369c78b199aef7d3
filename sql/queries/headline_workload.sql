-- One row: the most measured workload of the newest round, among those that are ranked.
select workload from ranked_configurations
where objective = 'balanced'
group by workload, round
order by round_order(round) desc nulls last, count(*) desc, workload asc
limit 1
