"""The rules by which an in-house run is found implausible: each on both sides of its limit."""


def test_verified_times_are_closed_results_medians_under_the_catalogs_names(built):
    built.check("""
        given catalog_workloads name=retinanet filed_as=[ssd] first_round=2.0
        given accelerator_spellings spelling=x accelerator=X variants=[X]
        given stg_mlperf_results benchmark=ssd spelling=x accelerator_count=8
            result_id  round  division
            old        1.0    closed
            fast       2.0    closed
            slow       2.1    closed
            open       2.1    open
        given stg_mlperf_runs
            result_id  status   minutes
            old        success  5
            fast       success  10
            fast       success  12
            fast       success  90
            fast       failed   1
            slow       success  20
            open       success  2
        expect staging/verified_times accelerator=X
            workload   least_minutes  most_minutes  result_count
            ssd        5              5             1
            retinanet  12             20            2
    """)


def test_a_runs_figures_give_a_vague_name_its_highest_tdp(built):
    built.check("""
        given catalog_accelerators
            name  tdp_w
            PCIe  350
            SXM   700
        given accelerator_spellings accelerator=H variants=[PCIe,SXM]
        expect staging/accelerator_limits accelerator=H variants=[PCIe,SXM] tdp_w=700
    """)
    built.build("staging/accelerator_limits")
    built.check("""
        given stg_inhouse_runs accelerator=H accelerator_count=2 minutes=1 energy_kj=60
            run_id   status   steps  global_batch_size  tensor_parallel  tdp_w  energy_scope
            stated   success  10     8                  4                -      stated
            derived  success  10     -                  -                500    accelerators
            failed   failed   -      -                  -                -      -
        expect staging/run_figures
            run_id   samples  layout_count  tdp_w  watts_by_energy
            stated   80       4             700    500
            derived  -        1             500    -
    """)


def test_a_run_is_held_against_itself(built):
    built.check("""
        given run_figures samples=60000 sequence_length=100
            run_id       minutes  samples_per_second  tokens_per_second
            exact        10       100                 10000
            evaluating   20       100                 -
            resumed      30       100                 -
            per_gpu      10       12.5                -
            padded       10       -                   4000
            few_tokens   10       -                   3000
            starting     4        1000                -
            in_seconds   0.6      100000              -
        given run_figures sequence_length=100 samples_per_second=1
            run_id       tokens_per_second
            two_stacks   200
            of_all       800
            of_one       12.5
        given run_figures accelerator_count=8
            run_id       layout_count  node_count  watts_by_energy  average_power_w
            fits         8             8           1500             500
            layout       16            1           -                -
            nodes        1             9           -                -
            one_gpu      1             1           62               500
        expect staging/inconsistent_runs
            run_id
            resumed
            per_gpu
            few_tokens
            in_seconds
            of_all
            of_one
            layout
            nodes
            one_gpu
    """)


def test_a_run_with_timed_steps_is_held_against_one_step_and_not_its_minutes(built):
    built.check("""
        given run_figures samples=1000 global_batch_size=100 sequence_length=10 step_time_s=2
            run_id      minutes  samples_per_second  tokens_per_second
            long_start  600      50                  500
            resumed     0.01     50                  500
            padded      1        -                   200
            per_gpu     1        6.25                -
            too_many    1        -                   4000
        expect staging/inconsistent_runs
            run_id
            per_gpu
            too_many
    """)


def test_a_run_is_held_against_its_hardware(built):
    built.check("""
        given run_figures accelerator_count=8
            run_id   excess_mfu  average_power_w  tdp_w  watts_by_energy  tokens_per_second  minutes
            sound    -           1000             700    3000             1e8                1e6
            mfu      1.07        -                -      -                -                  -
            node     -           1100             700    -                -                  -
            unknown  -           3100             -      -                -                  -
            joules   -           -                700    20               -                  -
            kilo     -           -                700    3200             -                  -
            count    -           -                -      -                2e8                -
            years    -           -                -      -                -                  2e6
        expect staging/impossible_runs
            run_id
            mfu
            node
            unknown
            joules
            kilo
            count
            years
    """)


def test_a_benchmarks_run_is_held_against_the_nearest_verified_count(built):
    built.check("""
        given verified_times workload=b
            accelerator  variants  accelerator_count  least_minutes  most_minutes
            H            [H]       8                  30             40
            H            [H]       1024               1.5            2
            B            [B]       8                  12             12
            U            [U]       8                  30             120
        given run_figures benchmark=b
            run_id      accelerator  variants  accelerator_count  minutes
            tuned       H            [H]       8                  11
            smoke       H            [H]       8                  9
            scaled      H            [H]       32                 3
            one_gpu     H            [H]       1                  30
            sockets     H            [H]       8                  500
            in_seconds  H            [H]       8                  1800
            vague       HB           [H,B]     8                  5
            new_chip    N            [N]       8                  5
            too_new     N            [N]       8                  3
            old_chip    O            [O]       8                  9000
            slow        U            [U]       8                  1100
            unhidden    U            [U]       8                  1700
        expect staging/unlike_verified_runs
            run_id
            smoke
            one_gpu
            in_seconds
            too_new
            unhidden
    """)


def test_an_own_run_is_held_against_the_majority_on_its_accelerator(built):
    built.check("""
        given run_figures workload=w accelerator=H
            run_id    accelerator_count  tokens_per_second  minutes
            a         8                  800                -
            b         8                  700                -
            c         16                 1200               -
            d         16                 600                -
            e         8                  750                -
            one_gpu   1                  800                -
            per_gpu   8                  40                 -
            huge      1024               5000               -
            timed     8                  -                  1
        given run_figures workload=w accelerator=T run_id=t accelerator_count=8 tokens_per_second=1
        given run_figures workload=few accelerator=H accelerator_count=8
            run_id  minutes
            f       1
            g       100
            h       100
        expect staging/outlying_runs
            run_id
            one_gpu
            per_gpu
    """)


def test_all_reasons_are_told_and_only_a_confirmed_run_is_let_in(built):
    built.check("""
        given stg_inhouse_runs
            run_id  confirmed
            1       -
            2       true
            3       -
        given inconsistent_runs run_id=1 reason=b
        given impossible_runs run_id=1 reason=a
        given unlike_verified_runs run_id=2 reason=c
        given outlying_runs run_id=- reason=neighbour
        expect staging/implausible_runs
            run_id  reason  is_held
            1       'a; b'  true
            2       c       false
    """)


def test_check_names_the_runs_that_are_held(published):
    published.check("""
        given inhouse_runs file=inbox/a.csv status=success
            run_id  line  workload  implausible  confirmed  result_id
            held    2     w         odd          -          -
            let_in  3     w         odd          true       r
            sound   4     v         -            -          s
        expect queries/checked_doubts path=a.csv line=2 reason='implausible: odd'
        expect queries/neighbour_runs $workloads=[w] run_id=let_in
    """)
