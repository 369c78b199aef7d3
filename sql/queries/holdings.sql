-- One row: how much of each kind of evidence a publication holds.
select
    (
        select count(*) from results
        where results.source = 'mlperf'
    ) as training_results,
    (select count(*) from inference_results) as inference_results,
    (
        select count(*) from published_throughput
        where published_throughput.source = 'literature'
    ) as published_runs,
    (select count(*) from inhouse_runs) as own_runs,
    (select count(*) from load_tests) as load_tests,
    (select count(*) from gpu_health) as logged_gpus,
    (select count(*) from prices) + (select count(*) from purchase_prices) as prices
