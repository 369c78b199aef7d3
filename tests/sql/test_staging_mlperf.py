"""Staging of MLPerf's rounds, and the tables in which the sources meet."""


def test_rounds_are_of_the_training_suite(built):
    built.check("""
        given mlperf_items source=mlperf item=5.1 origin=bundle revision=abc
        expect staging/stg_rounds suite=training round=5.1 item=5.1 origin=bundle revision=abc
    """)


def test_a_result_takes_its_system_and_its_foremost_correction(built):
    built.check("""
        given mlperf_results round=5.1 submitter=A benchmark=BERT
            path     system
            A/plain  box
            A/typo   bxo
            A/lost   lost
        given mlperf_systems system=box path=box.json stated_accelerator=T4 accelerators_per_node=8
            round  submitter  node_count
            5.1    A          2
            5.1    B          3
            5.0    A          5
        given catalog_corrections
            round  results  system  accelerator  node_count  priority  reason
            5.1    A/ty*    -       -            9           0         outranked
            5.1    */typo   box     L4           4           1         misspelt
            5.0    *        -       -            7           2         elsewhere
        expect staging/stg_mlperf_results suite=training benchmark=bert
            path     has_system  spelling  accelerator_count  correction
            A/plain  true        T4        16                 -
            A/typo   true        L4        32                 misspelt
            A/lost   false       -         -                  -
    """)


def test_a_result_takes_the_whole_stack_of_its_benchmark_if_there_is_one(built):
    built.check("""
        given mlperf_results round=6.1 submitter=A system=box
            path    benchmark
            A/flux  FLUX1
            A/bert  bert
        given mlperf_systems round=6.1 submitter=A system=box framework=jax cuda_version=12.9
        given mlperf_stacks submitter=A system=box framework=nemo
            round  benchmark
            6.1    flux1
            6.0    bert
        expect staging/stg_mlperf_results
            path    framework  cuda_version
            A/flux  nemo       -
            A/bert  jax        12.9
    """)


def test_a_run_joins_the_result_of_its_folder_and_round(built):
    built.check("""
        given stg_mlperf_results result_id=r suite=training round=5.1 path=A/bert
        given mlperf_runs start_ms=60000 stop_ms=180000 system_power_w=500
            round  path
            5.1    A/bert/0.txt
            5.1    A/bert2/0.txt
            5.0    A/bert/0.txt
        expect staging/stg_mlperf_runs file=training_results_v5.1/A/bert/0.txt suite=training
            run_id   started_at             minutes  energy_kj  energy_scope
            r/0.txt  '1970-01-01 00:01:00'  2        60         system
    """)


def test_spellings_are_listed_once_with_what_tells_variants_apart(built):
    built.check("""
        given stg_mlperf_results
            spelling  stated_memory_gb
            A100      40
            A100      80
            -         16
        given distinct_runs
            accelerator  memory_gb  tdp_w
            A100         40         -
            A100         40         250
            -            -          70
        expect staging/stated_spellings spelling=A100
            stated_memory_gb  stated_tdp_w
            40                -
            80                -
            40                250
    """)


def test_priced_spellings_are_listed_once(built):
    built.check("""
        given stated_prices accelerator=T4 provider=aws
        given stated_prices accelerator=T4 provider=gcp
        expect staging/priced_spellings spelling=T4 stated_memory_gb=- stated_tdp_w=-
    """)


def test_an_inhouse_result_needs_a_success_and_takes_its_first(built):
    built.check("""
        given stg_mlperf_results result_id=public path=A/bert
        given stg_inhouse_runs accelerator_count=8 epochs=3
            result_id  run_id  file  status      node_count  to_target  scaling_factor
            own        1       one   failed      2           false      -
            own        2       two   success     2           false      -
            own        3       six   success     2           false      -
            own        4       ten   unfinished  2           false      -
            logs       5       log   success     3           true       1.1
            logs       6       log   unfinished  3           true       1.1
            broken     7       bad   failed      1           false      -
            own        0       held  success     2           false      -
            doubted    8       held  success     2           false      -
        given implausible_runs
            run_id  is_held
            0       true
            2       false
            8       true
    """)
    built.build("staging/stg_runs")
    built.check("""
        expect staging/stg_results
            source   path    log_count success_count accelerators_per_node epochs scaling_factor
            mlperf   A/bert  -         -             -                     -      -
            inhouse  two     3         2             4                     3      1
            inhouse  log     2         1             -                     -      1.1
    """)


def test_runs_of_both_sources_meet_by_column_name(built):
    built.check("""
        given stg_mlperf_runs source=mlperf suite=training run_id=public minutes=1
        given stg_inhouse_runs run_id=own minutes=2 tokens_per_second=50
        expect staging/stg_runs
            run_id  source   suite     minutes  tokens_per_second
            public  mlperf   training  1        -
            own     inhouse  -         2        50
    """)
