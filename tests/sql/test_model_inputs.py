"""The features that the models read."""


def test_accelerators_get_their_peak_and_kind_of_link(built):
    built.check("""
        given catalog_accelerators source=datasheet
            name    fp16_tflops  bf16_tflops  link_domain
            old     125          -            -
            card    300          310          2
            module  900          990          8
        expect features/accelerators specification_source=datasheet
            accelerator  peak_tflops  link_is_bridge
            old          125          false
            card         310          true
            module       990          false
    """)


def test_a_price_is_per_accelerator_of_the_catalogs_name(built):
    built.check("""
        given stated_prices accelerator=h100 price_per_instance_hour=20 accelerators_per_instance=8
        given stated_prices accelerator=z price_per_instance_hour=3 accelerators_per_instance=1
        given price_spellings spelling=h100 accelerator=H100 variants=[SXM,PCIe] variant_count=2
        given price_spellings spelling=z accelerator=z variants=[] variant_count=0
        expect features/prices
            accelerator  variants    is_known  price_per_accelerator_hour
            H100         [SXM,PCIe]  true      2.5
            z            []          false     3
    """)


def test_only_results_on_accelerators_can_be_priced(built):
    built.check("""
        given measured_results result_id=a site=aws job_minutes=5
        given measured_results result_id=processors job_minutes=9
        given result_accelerators result_id=a variants=[T4]
        expect features/priced_results result_id=a variants=[T4] site=aws job_minutes=5
    """)


def test_a_logged_gpu_takes_from_its_run_what_the_log_lacks(built):
    built.check("""
        given stg_telemetry
            run_id  gpu  accelerator
            loose   0    -
            a       1    L4
            a       0    -
        given inhouse_runs run_id=a result_id=r accelerator=T4
        expect features/logged_gpus from_source=inhouse
            run_id  gpu  accelerator  result_id
            a       0    T4           r
            a       1    L4           r
            loose   0    -            -
    """)


def test_observations_are_verified_results_and_successful_inhouse_runs(built):
    built.check("""
        given comparable_results
            result_id  source   is_verified  accelerator  samples_per_second
            public     mlperf   true         T4           9
            own        inhouse  false        A100-80GB    1
        given runs
            run_id  result_id  status   tokens_per_second  samples_per_second
            a       own        success  100                1
            b       own        success  200                -
            c       own        failed   300                -
            d       open       success  400                -
        given inhouse_runs workload=w stated_accelerator=a100
            run_id  accelerator
            a       A100-80GB
            b       A100-40GB
            c       A100-80GB
            d       A100-80GB
        expect features/observations
            observation  source   chip       throughput
            a            inhouse  A100-40GB  100
            b            inhouse  A100-40GB  200
            public       mlperf   T4         9
    """)


def test_forecasts_learn_from_unverified_results_only_where_there_are_no_others(built):
    built.check("""
        given comparable_results relative_error=0.1 run_count=4
            result_id workload is_verified accelerator accelerator_count round precision years
            a         bert     true        SXM         8                 5.0   -         5
            b         bert     true        SXM         8                 5.1   -         5.5
            c         bert     false       PCIe        8                 -     -         -
            d         bert     true        -           0                 5.1   -         1
            e         ours     false       H100        8                 -     bf16      -
        given result_accelerators result_id=e variants=[PCIe,SXM]
        given accelerators accelerator=PCIe tdp_w=350
        given accelerators accelerator=SXM tdp_w=700
        expect features/forecast_results run_spread=0.2
            result_id  accelerator  measured_as  tdp_w  lowest_precision  workload_years
            a          SXM          SXM          -      fp8               0
            b          SXM          SXM          -      fp4               0.5
            e          SXM          H100         700    fp16              0
    """)


def test_a_vague_name_is_taken_for_the_variant_with_most_verified_results(built):
    built.check("""
        given comparable_results
            accelerator  is_verified
            SXM          true
            SXM          true
            PCIe         true
            PCIe         false
            PCIe         false
        given comparable_results workload=w is_verified=false accelerator_count=8
            result_id  accelerator
            known      H100
            novel      B300
        given result_accelerators result_id=known variants=[PCIe,SXM]
        given result_accelerators result_id=novel variants=[Y,X]
    """)
    built.insert("accelerators", "select unnest(['SXM', 'PCIe', 'X', 'Y']) as accelerator")
    assert built.column("accelerator", "features/forecast_results") == ["SXM", "X"]


def test_the_backtest_predicts_only_mlperfs_results(built):
    built.check("""
        given forecast_results
            result_id  source   round
            b          mlperf   5.1
            own        inhouse  5.1
            a          mlperf   5.0
        expect features/backtest_results
            result_id
            a
            b
    """)


def test_a_cell_is_the_median_of_public_results_and_the_fastest_of_a_teams(built):
    built.check("""
        given forecast_results accelerator=T4 accelerator_count=8
            result_id  workload  source   round  job_minutes
            a          bert      mlperf   5.0    40
            b          bert      mlperf   5.0    10
            c          bert      mlperf   5.1    7
            d          ours      inhouse  -      40
            e          ours      inhouse  -      10
        expect features/forecast_cells
            result_id  job_minutes  result_count  fastest_minutes
            b          20           2             10
            c          7            1             7
            e          10           1             10
    """)


def test_a_workload_keeps_its_500_newest_cells(built):
    built.insert(
        "forecast_results",
        "select 'w' as workload, n as accelerator_count, n as years from range(502) as t(n)",
    )
    assert built.column("years", "features/forecast_cells") == list(range(2, 502))


def test_lost_efficiency_splits_into_throughput_and_convergence(built):
    built.check("""
        given comparable_results workload=w accelerator=T4 source=mlperf round=5.1 to_target=true
            measure  accelerator_count  job_minutes  job_accelerator_minutes  samples_per_second
            minutes  1                  100          100                      10
            minutes  4                  50           200                      32
            minutes  4                  60           240                      30
            minutes  0                  900          -                        1
        expect features/scaling_points curve_id=w/T4/5.1
            result_count  speedup  efficiency  throughput_loss  convergence_loss
            1             1        1           1                1
            2             2        0.5         1.25             1.6
    """)


def test_a_curve_keeps_to_one_round_or_one_inhouse_setup(built):
    built.check("""
        given comparable_results workload=w accelerator=T4
            source   round  provider  power_cap_w  accelerator_count  job_minutes
            mlperf   5.0    -         -            1                  8
            mlperf   5.1    -         -            2                  4
            inhouse  -      aws       70           4                  2
            inhouse  -      -         -            8                  1
        expect features/scaling_points speedup=1
            curve_id                  setup
            w/T4/5.0                  -
            w/T4/5.1                  -
            'w/T4/inhouse/aws, 70 W'  'aws, 70 W'
            w/T4/inhouse              -
    """)


def test_results_are_set_against_their_peers_and_their_submitters_last_round(built):
    built.check("""
        given comparable_results workload=w accelerator=T4 accelerator_count=8 is_verified=true
            result_id  source  suite     round  submitter  job_minutes
            old        mlperf  training  6.9    A          30
            a          mlperf  training  6.10   A          10
            b          mlperf  training  6.10   B          11
            c          mlperf  training  6.10   C          12
        given comparable_results workload=w accelerator=T4 accelerator_count=8 is_verified=false
            result_id  source   job_minutes
            own        inhouse  20
            swept      inhouse  40
        given comparable_results workload=w accelerator=- accelerator_count=0 is_verified=true
            result_id  source  suite     round  submitter
            cpus       mlperf  training  6.9    A
            more_cpus  mlperf  training  6.10   A
        expect features/stack_pairs
            kind            result_id  reference_result_id  peer_count
            underperformer  c          b                    3
            underperformer  own        b                    3
            software_gain   a          old                  1
    """)
