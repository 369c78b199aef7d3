"""Staging of a team's runs and telemetry."""


def test_copies_of_a_run_count_once_and_repeats_in_one_file_do_not(built):
    built.check("""
        given stated_runs workload=w
            file  line  run_id  started_at           status      minutes
            a     1     -       -                    success     1
            a     2     -       -                    success     1
            b     1     -       -                    success     1
            a     3     timed   2025-01-01T09:30:00  success     2
            b     3     timed   2025-01-01T09:30:00  unfinished  -
            a     4     dated   2025-01-01           success     3
            b     4     dated   2025-01-01           success     4
    """)
    built.build("staging/latest_runs")
    built.check("""
        expect staging/distinct_runs
            file     line  minutes
            inbox/b  1     1
            inbox/a  2     1
            inbox/a  3     2
            inbox/a  4     3
            inbox/b  4     4
    """)


def test_only_a_declared_run_with_a_time_joins_a_benchmark(built):
    built.check("""
        given catalog_workloads
            name       filed_as  last_round  declared_by_name
            bert       -         -           false
            bert_v0.7  [bert]    0.7         false
            l2_lora    -         -           true
        given stg_mlperf_results benchmark=novel
        given distinct_runs status=success
            run_key   workload  is_benchmark  minutes
            declared  bert      true          5
            namesake  bert      -             5
            untimed   bert      true          -
            by_name   l2-lora   -             5
            denied    l2-lora   false         5
            filed     novel     true          5
            own       ours      true          5
        expect staging/run_workloads
            run_key   workload         benchmark  is_namesake
            declared  bert             bert       false
            namesake  bert_inhouse     -          true
            untimed   bert_inhouse     -          true
            by_name   l2_lora          l2_lora    false
            denied    l2-lora_inhouse  -          true
            filed     novel            novel      false
            own       ours             -          false
    """)


def test_the_most_measured_dataset_and_length_bear_the_plain_name(built):
    built.check("""
        given distinct_runs workload=w
            run_key  dataset     sequence_length
            1        wiki        8192
            2        wiki        8192
            3        'the pile'  2048
            4        -           -
        given catalog_workloads name=bert
        given distinct_runs workload=bert minutes=1
            run_key  is_benchmark  dataset
            5        true          a
            6        false         b
        expect staging/run_workloads
            run_key  workload
            1        w
            2        w
            3        w_the_pile_seq2048
            4        w
            5        bert
            6        bert_inhouse
    """)


def test_a_run_keeps_its_name_unless_it_has_none_or_shares_it(built):
    built.check("""
        given distinct_runs accelerator=t4 file=f.csv system=Box division=open
            run_key  run_id  memory_gb  provider
            1        -       -          aws
            2        twin    -          -
            3        twin    16         -
            4        public  -          -
            5        alone   -          -
        given run_workloads workload=w
            run_key  benchmark
            1        -
            2        -
            3        -
            4        -
            5        w
        given stg_mlperf_runs run_id=public
        given accelerator_spellings spelling=t4
            stated_memory_gb  accelerator
            -                 T4
            16                T4-16GB
        expect staging/run_names
            run_key  unique_id
            1        inhouse-1
            2        twin#2
            3        twin#3
            4        public#4
            5        alone
    """)
    built.build("staging/run_names")
    built.check("""
        expect staging/stg_inhouse_runs stated_accelerator=t4 sweep_key=-
            run_id     accelerator  site  division  to_target
            inhouse-1  T4           aws   -         false
            twin#2     T4           box   -         false
            twin#3     T4-16GB      box   -         false
            public#4   T4           box   -         false
            alone      T4           box   open      true
    """)


def test_a_trackers_samples_give_the_power_only_without_telemetry(built):
    built.check("""
        given distinct_runs accelerator_count=2 minutes=10 sampled_power_w=300
            run_key  run_id
            1        logged
            2        sampled
        given run_telemetry run_id=logged average_power_w=100 energy_kj=111 gpu_count=2 minutes=10
    """)
    built.insert("run_workloads", "select run_key, 'w' as workload from distinct_runs")
    built.build("staging/run_names")
    built.check("""
        expect staging/stg_inhouse_runs
            run_id   average_power_w  energy_kj
            logged   100              111
            sampled  300              360
    """)


def test_telemetry_gives_only_the_power_and_energy_that_it_covers(built):
    built.check("""
        given distinct_runs accelerator_count=2 minutes=10
            run_key  run_id   average_power_w  energy_kj
            1        whole    -                -
            2        short    -                -
            3        long     -                -
            4        one_gpu  -                -
            5        power    50               -
            6        energy   -                7
        given run_telemetry average_power_w=100 energy_kj=111
            run_id   gpu_count  minutes
            whole    2          9.5
            short    2          8
            long     2          13
            one_gpu  1          10
            power    2          10
            energy   2          10
    """)
    built.insert("run_workloads", "select run_key, 'w' as workload from distinct_runs")
    built.build("staging/run_names")
    built.check("""
        expect staging/stg_inhouse_runs
            run_id   average_power_w  energy_kj  energy_scope
            whole    100              111        accelerators
            short    100              120        accelerators
            long     -                -          -
            one_gpu  -                -          -
            power    50               60         accelerators
            energy   100              7          stated
    """)


def test_a_log_in_two_files_counts_once(built):
    built.check("""
        given telemetry_gpus sample_count=9 mean_power_w=100
            file  run_id  gpu
            b     b       0
            a     a       0
            b     b       1
            c     named   0
        expect staging/stg_telemetry
            file     gpu
            inbox/a  0
            inbox/b  1
            inbox/c  0
    """)


def test_logs_are_of_two_nodes_if_they_overlap_and_else_parts_of_one(built):
    built.check("""
        given stg_telemetry gpu=0 gap_s=0 energy_kj=10 is_interval_assumed=false
            run_id  file  started_at  duration_s  sample_count  mean_power_w  busy_temp_c
            nodes   a     2025-01-01  60          1             100           60
            nodes   b     2025-01-01  60          3             200           70
            parts   a     2025-01-01  60          1             100           60
            parts   b     2025-01-02  60          3             200           70
            silent  a     2025-01-01  60          1             100           60
            silent  b     2025-01-01  50          1             100           60
        given stg_telemetry run_id=untimed duration_s=9 gap_s=0 energy_kj=1 is_interval_assumed=true
        expect staging/run_telemetry
            run_id   gpu_count  energy_kj  minutes  average_power_w  temp_spread_c
            nodes    2          20         1        150              10
            parts    1          20         2        175              -
            untimed  0          -          -        -                -
    """)


def test_the_version_first_seen_later_wins_and_a_copy_is_as_old_as_its_original(built):
    built.check("""
        given stated_runs workload=w run_id=r started_at=2025-01-01T09:30:00 status=success
            file       minutes  first_seen_at  confirmed
            export-9   100      2025-02-01     true
            export-10  55       2025-02-02     -
            copy-of-9  100      2025-02-03     -
        expect staging/latest_runs overruled_file=export-9 confirmed=-
    """)
    built.build("staging/latest_runs")
    built.check("expect staging/distinct_runs minutes=55")


def test_a_log_that_is_filed_under_two_names_is_one_run(built):
    built.check("""
        given stated_runs workload=w status=success timed_steps=48 final_loss=2.5
            file      run_id    step_time_s
            a.log     a.log     8.1
            copy.log  copy.log  8.1
            b.log     b.log     8.2
    """)
    assert len(built.rows("staging/latest_runs")) == 2
