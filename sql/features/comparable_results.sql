-- One row per result that the models may compare: not open division, and each set of runs once.
select
    results.*,
    peak_tflops(results.bf16_tflops, results.fp16_tflops) as peak_tflops,
    epoch(rounds.measured_at - timestamp '2020-01-01') / (365.25 * 86400) as years,
    case
        when regexp_matches(results.host_processor, 'amd|epyc|ryzen', 'i') then 'AMD'
        when regexp_matches(results.host_processor, 'intel|xeon', 'i') then 'Intel'
        when regexp_matches(
            results.host_processor,
            'grace|vera|olympus|neoverse|cortex|graviton|axion|cobalt|ampere|kunpeng|\barm|aarch64',
            'i'
        ) then 'Arm'
    end as host_maker,
    coalesce(accelerators.link_is_bridge, false) as link_is_bridge,
    -- One node trains without its network.
    case when results.node_count > 1 then results.network_gbit_s end as cluster_network_gbit_s
from measured_results as results
left join accelerators on results.accelerator = accelerators.accelerator
left join round_dates as rounds on results.suite = rounds.suite and results.round = rounds.round
where (results.division = 'closed' or not results.is_benchmark) and results.refiled_of is null
order by results.result_id
