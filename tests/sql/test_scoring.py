"""From runs to results: the rules of docs/methods/scoring.md."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def test_a_result_takes_the_rules_that_held_in_its_round(built):
    built.check("""
        given catalog_workloads
            name       filed_as  first_round  last_round  runs_required  runs_trimmed  priority
            ssd        -         -            1.1         5              -             0
            retinanet  [ssd]     2.0          -           5              -             0
            unet       -         -            -           10             1             0
            unet       -         -            -           40             4             1
        given stg_results source=mlperf
            result_id  round  benchmark  log_count
            old        1.1    ssd        4
            new        10.0   ssd        7
            replaced   1.1    unet       40
            unlisted   1.1    novel      1
        given stg_results source=inhouse
            result_id  workload  benchmark  log_count  success_count
            enough     ssd       ssd        4          4
            few        ssd       ssd        3          3
            own        ours      -          9          9
        expect features/result_workloads
            result_id  workload   is_known  has_official_score  runs_expected  runs_trimmed
            old        ssd        true      true                5              1
            new        retinanet  true      true                7              1
            replaced   unet       true      true                40             4
            unlisted   novel      false     true                3              1
            enough     ssd        true      true                5              1
            few        ssd        true      false               3              0
            own        ours       true      false               9              0
    """)


def test_a_failed_run_uses_up_the_slowest_place(built):
    built.check("""
        given result_workloads result_id=r runs_expected=4 runs_trimmed=1
        given result_workloads result_id=few runs_expected=4 runs_trimmed=1
        given stg_runs
            result_id  run_id  minutes  status
            r          a       30       success
            r          b       10       success
            r          c       20       success
            r          d       15       failed
            few        e       1        success
            few        f       2        success
        expect features/scored_runs result_id=r
            run_id
            a
            c
    """)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.floats(1, 100), min_size=1, max_size=14),
    st.integers(0, 5),
    st.sampled_from([0, 1, 4]),
)
def test_scored_runs_follow_the_rule(built, minutes, failed, trim):
    expected_runs = max(len(minutes) + failed, 2 * trim + 1)
    as_slowest = sorted(minutes) + [None] * (expected_runs - len(minutes))
    middle = as_slowest[trim : expected_runs - trim]
    runs = [f"{n} {m!r} success" for n, m in enumerate(minutes)] + ["x 0.5 failed"] * failed
    built.connection.execute("delete from stg_runs; delete from result_workloads")
    built.check("\n  ".join(["given stg_runs result_id=r", "run_id minutes status", *runs]))
    built.check(
        f"given result_workloads result_id=r runs_expected={expected_runs} runs_trimmed={trim}"
    )
    kept = [minutes[int(run)] for run in built.column("run_id", "features/scored_runs")]
    assert sorted(kept) == ([] if None in middle else middle)


def test_samples_come_from_the_first_counter_that_gives_a_possible_number(built):
    built.check("""
        given result_workloads samples_per_epoch=100 epoch_offset=1 min_samples=50 max_samples=999
            result_id  counters
            r          [samples_count,epochs,steps,train_samples]
            odd        [epoch_num_as_samples,epoch_num_as_steps]
        given stg_runs global_batch_size=8
            result_id  run_id  status   samples_count  epoch_num  step_num  train_samples
            r          a       success  500            3          10        -
            r          b       success  49             3          10        -
            r          c       success  -              11         10        -
            r          d       success  -              -          -         70
            r          e       success  1000           -          -         -
            r          f       failed   500            -          -         -
            odd        g       success  -              60         -         -
            odd        h       success  -              20         -         -
        expect features/run_samples
            run_id  samples_to_target
            a       500
            b       200
            c       80
            d       70
            g       60
            h       160
    """)


def test_a_score_is_the_scaled_mean_of_the_scored_runs(built):
    built.check("""
        given stg_results scaling_factor=2
            result_id  has_system
            r          true
            partly     true
            no_system  false
        given stg_runs energy_scope=system
            result_id  run_id  status   minutes  energy_kj  quality_metric  final_quality
            r          a       success  10       100        f1              1
            r          b       success  20       300        f1              2
            r          c       success  30       900        f1              9
            r          d       failed   99       -          -               -
            partly     e       success  5        100        f1              1
            partly     f       success  5        -          loss            2
            no_system  g       success  5        -          -               -
    """)
    built.insert("scored_runs", "select result_id, run_id from stg_runs where minutes < 30")
    built.check("""
        given run_samples run_id=a samples_to_target=6000
        expect features/scores
            result_id  minutes  minutes_sd  run_count  energy_kj  samples_per_second  final_quality
            r          30       20          3          400        10                  1.5
            partly     10       0           2          -          -                   -
    """)


def test_the_first_filing_of_the_same_runs_stands_and_within_a_round_that_with_energy(built):
    built.check("""
        given stg_results
            result_id  suite      round  path
            later      training   6.10   a
            plain      training   6.9    a
            measured   training   6.9    b
            other      training   6.9    c
            inference  inference  6.9    d
        given scores
            result_id  energy_kj
            later      1
            plain      -
            measured   1
            other      -
            inference  -
        given stg_runs source=mlperf status=success start_ms=0
            result_id  stop_ms
            later      5
            plain      5
            measured   5
            other      6
            inference  5
        given stg_runs source=mlperf status=failed result_id=later start_ms=7 stop_ms=8
    """)
    built.insert("result_workloads", "select result_id, 'w' as workload from scores")
    built.check("""
        expect features/refilings refiled_of=measured
            result_id
            later
            plain
    """)


def test_specifications_follow_the_stated_name_memory_and_power(built):
    built.check("""
        given accelerator_spellings spelling=a100
            stated_memory_gb  stated_tdp_w  accelerator
            -                 -             A100
            40                -             A100-40GB
            40                250           A100-PCIe-40GB
        given stg_results spelling=a100
            result_id  stated_memory_gb  tdp_w  accelerator_count
            vague      -                 -      8
            exact      40                250    8
            none       40                -      0
        expect features/result_accelerators
            result_id  accelerator
            vague      A100
            exact      A100-PCIe-40GB
    """)


def test_what_a_result_states_overrides_the_catalog_and_its_logs(built):
    built.check("""
        given stg_results
            result_id  source   accelerator_count  tdp_w  precision
            public     mlperf   0                  -      -
            own        inhouse  4                  60     fp8
            unscored   mlperf   8                  -      -
        given scores minutes=10 final_quality=0.7 typical_run_id=run
            result_id
            public
            own
        given stg_runs run_id=run precision=bf16
        given result_workloads workload=w
            result_id  quality_is_loss
            public     true
            own        false
            unscored   false
        given result_accelerators result_id=own accelerator=T4 tdp_w=70 memory_gb=16
        given refilings result_id=public refiled_of=first
        expect features/results workload=w
            is_verified  accelerator_minutes  tdp_w  memory_gb  precision  final_loss  refiled_of
            true         -                    -      -          bf16       0.7         first
            false        40                   60     16         fp8        -           -
    """)


def test_runs_without_a_score_are_kept_only_if_inhouse(built):
    built.check("""
        given stg_runs minutes=2 samples_per_second=7
            run_id  source   result_id
            a       mlperf   r
            b       mlperf   r
            c       mlperf   unscored
            d       inhouse  unscored
        given scores result_id=r
        given scored_runs run_id=a
        given run_samples run_id=a samples_to_target=600
        expect features/runs
            run_id  result_id  is_scored  samples_per_second
            a       r          true       5
            b       r          false      7
            d       -          false      7
    """)


def test_an_inhouse_run_names_its_result_only_if_that_has_a_score(built):
    built.check("""
        given stg_inhouse_runs run_id=a result_id=r
        given stg_inhouse_runs run_id=b result_id=unscored
        given scores result_id=r
        expect features/inhouse_runs
            run_id  result_id
            a       r
            b       -
    """)


def test_a_workload_is_compared_by_time_to_target_or_else_by_what_most_results_have(built):
    built.check("""
        given results
            result_id workload source  round to_target minutes tokens_per_second samples_per_second
            r         target   mlperf  6.9   true      1       1                 1
            r         target   mlperf  6.10  true      1       1                 1
            r         target   inhouse -     true      1       1                 1
            r         tokens   inhouse -     false     1       1                 1
            r         samples  inhouse -     false     1       -                 1
            r         timed    inhouse -     false     1       1                 1
            r         timed    inhouse -     false     1       -                 -
        given result_workloads result_id=r
        expect features/workloads
            workload measure            job_size first_round last_round result_count inhouse_count
            target   minutes            -        6.9         6.10       3            1
            tokens   tokens_per_second  1e9      -           -          1            1
            samples  samples_per_second 1e6      -           -          1            1
            timed    minutes            -        -           -          2            2
    """)


def test_throughput_becomes_the_time_and_energy_of_one_job(built):
    built.check("""
        given workloads workload=w measure=tokens_per_second is_benchmark=false
        given results workload=w accelerator_count=2 minutes=1
            result_id  tokens_per_second  average_power_w  energy_kj  energy_scope
            a          1e6                500              -          -
            b          2e6                500              -          -
            c          1e6                -                90         system
            d          -                  500              -          -
        expect features/measured_results
            result_id  job_minutes  job_accelerator_minutes  job_energy_kj
            a          1000/60      2000/60                  1000
            b          500/60       1000/60                  500
            c          1000/60      2000/60                  -
    """)


def test_a_benchmarks_error_lies_between_its_typical_spread_and_three_times_that(built):
    built.check("""
        given workloads workload=w measure=minutes is_benchmark=true
        given results workload=w minutes=100 run_count=4
            result_id  minutes_sd
            lucky      1
            stalled    90
            typical    10
        expect features/measured_results
            result_id  relative_error
            lucky      0.05
            stalled    0.15
            typical    0.05
    """)


def test_open_and_refiled_results_are_not_compared(built):
    built.check("""
        given measured_results network_gbit_s=400 fp16_tflops=100
            result_id accelerator is_benchmark division refiled_of host_processor node_count
            a         card        true         closed   -          EPYC           1
            b         novel       false        -        -          Xeon           2
            c         card        true         open     -          Grace          1
            d         card        true         closed   a          Grace          1
        given accelerators accelerator=card link_is_bridge=true
        expect features/comparable_results peak_tflops=100
            result_id  host_maker  link_is_bridge  cluster_network_gbit_s
            a          AMD         true            -
            b          Intel       false           400
    """)


def test_arm_hosts_are_known_by_their_processor_or_its_core(built):
    built.check("""
        given measured_results is_benchmark=false
            result_id  host_processor
            a          Olympus
            b          'NVIDIA Vera'
            c          Neoverse-V2
            d          'Google Axion'
            e          POWER9
        expect features/comparable_results
            result_id  host_maker
            a          Arm
            b          Arm
            c          Arm
            d          Arm
            e          -
    """)
