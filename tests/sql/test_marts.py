"""The published tables that SQL alone makes."""

import pytest


def test_a_file_is_listed_with_its_runs_if_it_has_any(built):
    built.check("""
        given inhouse_entries entry=logs is_in_inbox=false
        given inhouse_sources entry=logs file=logs/a format=csv
        given inhouse_sources entry=logs file=logs/empty format=csv
        given held_rows file=logs/a
            entry
            logs
            logs
            other
        expect marts/inhouse_files file=inbox/logs/a is_in_inbox=false stated_run_count=2
    """)


def test_quarantine_has_what_was_refused_and_what_has_no_score(built):
    built.check("""
        given stg_rounds source=mlperf item=5.1 suite=training round=5.1
        given source_rejections source=mlperf item=5.1 file=log reason=unreadable
        given source_rejections source=prices item=5.1 file=list reason=negative
        given inhouse_rejections file=runs.csv reason=ragged
        given stg_results source=mlperf round=5.0 submitter=A system_file=box log_count=5
            result_id  path  has_system
            scored     a     true
            few        b     true
            lost       c     false
        given result_workloads workload=bert successes_needed=4
            result_id
            scored
            few
            lost
        given stg_runs result_id=few status=success
        given stg_runs result_id=few status=failed
        given scores result_id=scored
        expect marts/quarantine
            source   round  file                     reason
            mlperf   5.1    log                      unreadable
            prices   -      list                     negative
            inhouse  -      inbox/runs.csv           ragged
            mlperf   5.0    training_results_v5.0/b  'no score: 1 of 5 logs succeeded; bert needs 4'
            mlperf   5.0    training_results_v5.0/c  'no usable system file A/systems/box.json'
    """)


def test_unknown_names_count_only_scored_results(built):
    built.check("""
        given scores result_id=known
        given scores result_id=unknown
        given result_accelerators
            result_id  accelerator  variant_count
            known      T4           1
            unknown    Z1           0
            unscored   Z1           0
        given result_workloads
            result_id  workload  is_known
            known      bert      true
            unknown    novel     false
            unscored   novel     false
        expect marts/unknown_names result_count=1
            kind         name
            accelerator  Z1
            benchmark    novel
    """)


def test_layouts_are_ranked_by_speed_and_failures_are_kept(built):
    built.check("""
        given stg_inhouse_runs workload=w accelerator=T4 accelerator_count=8
            result_id  run_id  status      failure        tensor_parallel
            fast       1       success     -              2
            fast       2       failed      -              2
            slow       3       success     -              3
            big        4       failed      out_of_memory  1
            crashed    5       failed      -              4
            running    6       unfinished  -              8
            unstated   7       success     -              -
        given results result_id=fast
        given results result_id=slow
        given measured_results result_id=fast job_minutes=10
        given measured_results result_id=slow job_minutes=40
        expect marts/parallel_layouts group_id=w/T4/8/inhouse
            layout_id  result_id  outcome        failed_count  data_parallel  relative_speed  rank
            fast       fast       success        1             4              1               1
            slow       slow       success        0             -              0.25            2
            big        -          out_of_memory  1             8              -               -
            crashed    -          failed         1             2              -               -
    """)


def test_a_public_layout_is_that_of_the_fastest_result_that_logged_one(built):
    built.check("""
        given comparable_results workload=w accelerator=T4 accelerator_count=8 source=mlperf
            result_id  is_verified  minutes  tensor_parallel  pipeline_parallel
            unlogged   true         1        -                -
            fastest    true         2        2                2
            slower     true         3        4                1
            own        false        1        8                1
        expect marts/parallel_layouts layout_id=fastest group_id=w/T4/8/mlperf data_parallel=2
    """)


def test_mfu_ranks_layouts_where_more_of_them_have_it(built):
    built.check("""
        given stg_inhouse_runs result_id=a accelerator=T4 accelerator_count=8 status=success
            run_id  sharding
            1       fsdp
        given stg_inhouse_runs result_id=b accelerator=T4 accelerator_count=8 status=success
            run_id  sharding
            2       none
        given results result_id=a mfu=0.2
        given results result_id=b mfu=0.5
        given measured_results result_id=a job_minutes=1
        expect marts/parallel_layouts
            layout_id  relative_speed  rank
            a          0.4             2
            b          1               1
    """)


def _as_one_sweep(built):
    built.insert("stg_results", "select result_id, 'key' as sweep_key from measured_results")


def test_a_sweep_sets_each_cap_against_the_highest(built):
    built.check("""
        given measured_results scope=accelerators relative_error=0.01
            result_id  power_cap_w  job_minutes  kj_per_minute
            uncapped   -            9            11
            highest    400          10           10
            balanced   300          11           8
            thrifty    200          16           5
            choked     100          30           4
    """)
    _as_one_sweep(built)
    # The margin of a ratio of two times is exp(1.96 × √(0.01² + 0.01²)) = 1.028107.
    built.check("""
        expect marts/power_sweeps lever=power_cap_w uncapped_count=1
            setting slowdown slowdown_high energy_saving is_pareto is_lowest_energy
            400     0        -             0             true      false
            300     0.1      0.1309        0.12          true      false
            200     0.6      0.6450        0.2           true      true
            100     2        2.084         -0.2          false     false
        expect marts/power_sweeps
            setting  is_lowest_energy_time
            400      false
            300      true
            200      false
            100      false
    """)


def test_the_interval_of_a_saving_comes_from_the_successful_runs_energies(built):
    built.check("""
        given measured_results measure=minutes job_minutes=1 scope=accelerators
            result_id  power_cap_w  kj_per_minute
            high       400          100
            low        200          50
        given inhouse_runs minutes=1
            result_id  power_cap_w  status   energy_kj
            high       400          success  100
            high       400          success  100
            high       400          failed   1
            low        200          success  45
            low        200          success  55
    """)
    _as_one_sweep(built)
    # The error of two runs is half of ln(55 / 45), so the margin is (55 / 45) ^ 0.98 = 1.21733.
    built.check("""
        expect marts/power_sweeps
            setting  energy_saving_low  energy_saving  energy_saving_high
            400      -                  0              -
            200      0.3913             0.5            0.5893
    """)


def test_a_clock_that_barely_varies_was_measured_and_its_results_are_repeats(built):
    built.check("""
        given measured_results run_count=1
            result_id  power_cap_w  clock_mhz  job_minutes
            a          400          1400       9
            b          400          1410       11
            c          200          1000       15
    """)
    _as_one_sweep(built)
    built.check("""
        expect marts/power_sweeps lever=power_cap_w
            setting  clock_mhz  run_count  slowdown
            400      1405       2          0
            200      1000       1          0.5
    """)


def test_a_clock_that_was_set_is_a_sweep_and_a_lone_cap_is_none(built):
    built.check("""
        given measured_results power_cap_w=400 kj_per_minute=1
            result_id  clock_mhz  job_minutes  scope
            a          1400       10           accelerators
            b          700        20           system
    """)
    _as_one_sweep(built)
    built.check("""
        expect marts/power_sweeps lever=clock_mhz
            setting  slowdown  energy_saving
            1400     0         0
            700      1         -
    """)


WARNINGS = {
    "uneven_repeats": (
        "in 1 of its results. They differ in lr;",
        """
        given measured_results
            workload  result_id  spread  to_target
            w         r          0.11    false
            steady    s          0.1     false
            target    t          0.5     true
        given stg_inhouse_runs result_id=r other='{"lr": 1, "seed": 0}'
        given stg_inhouse_runs result_id=r other='{"lr": 2, "seed": 0}'
        """,
    ),
    "uneven_lengths": (
        "differ in length",
        """
        given results source=inhouse result_id=compared to_target=false
            workload  steps  global_batch_size
            w         100    8
            w         106    8
            fine      100    8
            fine      50     16
        """,
    ),
    "missing_measure": (
        "by minutes, which 1 of its results lack",
        """
        given results source=inhouse workload=w result_id=lacking
        given results source=inhouse workload=w result_id=compared
        given results source=inhouse workload=fine result_id=open division=open
        """,
    ),
    "unofficial_score": (
        "fewer than 9 runs",
        """
        given results source=inhouse workload=w result_id=compared
        given results source=inhouse workload=fine result_id=official division=open
        given result_workloads is_benchmark=true successes_needed=9
            result_id  has_official_score
            compared   false
            official   true
        """,
    ),
    "namesake": (
        "--set is_benchmark=true",
        """
        given run_workloads
            workload  is_namesake
            w         true
            w         true
            fine      false
        """,
    ),
    "vague_accelerator": (
        "H100 may be SXM or PCIe;",
        """
        given results source=inhouse workload=w result_id=compared
        given results source=mlperf workload=fine result_id=compared
        given result_accelerators result_id=compared
            accelerator  candidates  variant_count
            H100         [SXM,PCIe]  2
            T4           [T4]        1
        """,
    ),
    "excess_power": (
        "far above the cap or TDP",
        """
        given results source=inhouse result_id=compared average_power_w=151 tdp_w=400
            workload  power_cap_w
            w         100
            fine      -
        """,
    ),
}


@pytest.mark.parametrize("kind", WARNINGS)
def test_each_warning_is_given_only_to_the_workload_that_earns_it(built, kind):
    words, tables = WARNINGS[kind]
    built.check("""
        given workloads workload=w measure=minutes
        given workloads workload=fine measure=minutes
        given comparable_results result_id=compared
    """)
    built.check(tables)
    (found,) = built.rows("marts/warnings")
    assert (found["workload"], found["kind"]) == ("w", kind)
    assert words in found["warning"]


def test_uneven_repeats_are_warned_of_even_where_no_column_explains_them(built):
    built.check("given measured_results workload=w spread=0.2 to_target=false")
    assert built.column("warning", "marts/warnings") == [
        "Runs that count as repeats differ by over 10% in speed, in 1 of its results."
    ]


def test_names_that_differ_only_in_a_dash_are_warned_of(built):
    built.check("""
        given workloads
            workload  is_benchmark
            l-8       false
            l_8       false
            l8        false
            u-net     false
            u_net     true
        expect marts/warnings kind=similar_name
            workload  warning
            l-8       'It is kept apart from l_8; if they are one, spell them alike.'
            l_8       'It is kept apart from l-8; if they are one, spell them alike.'
    """)


def test_changes_name_files_as_runs_do(built):
    built.check("""
        given inhouse_departures file=a.csv change=kept run_count=2
        expect marts/inhouse_changes file=inbox/a.csv change=kept run_count=2
    """)
