"""Joining what several sources have seen of one run, and its job and telemetry."""

import pytest

PULLED = "given pulled_runs workload=w status=success"
TRACKER = f"{PULLED} connection=a format=MLflow"
OTHER_TRACKER = f"{PULLED} connection=b format=wandb"
LOG = f"{PULLED} connection=logs format=Megatron"
NINE = "2026-01-01T09:00:00"


@pytest.fixture
def joined(built):
    """Checks the given rows, and then what is expected once the runs have been joined."""

    def check(text):
        given, _, expected = text.partition("        expect ")
        built.check(given)
        for table in ("latest_runs", "run_sightings", "same_runs", "merged_runs", "slurm_jobs"):
            built.build(f"staging/{table}")
        for table in ("scheduled_runs", "completed_runs", "distinct_runs", "run_names"):
            built.build(f"staging/{table}")
        built.check(f"        expect {expected}")

    return check


def test_a_log_gives_the_speed_and_a_tracker_the_name_of_the_run_in_their_job(joined):
    joined(f"""
        {TRACKER} file=a/1 run_id=uuid job_id=7 tokens_per_second=90 samples_per_second=9 minutes=5
        {LOG} file=logs/7.out job_id=7 tokens_per_second=100 step_time_s=2 precision=fp8
        {OTHER_TRACKER} file=b/1 run_id=elsewhere job_id=8 tokens_per_second=90
        expect staging/merged_runs
            run_id     file  tokens_per_second  minutes  precision  also_seen_in
            uuid       a/1   100                5        fp8        [logs/7.out]
            elsewhere  b/1   90                 -        -          -
    """)


def test_an_export_in_the_inbox_keeps_its_id_when_its_tracker_is_connected(joined, built):
    built.check(f"""
        given inhouse_sources entry=e file=e format=CSV
        given stated_runs entry=e file=e run_id=uuid workload=mine status=success started_at={NINE}
    """)
    (alone,) = built.column("run_key", "staging/latest_runs")
    joined(f"""
        {TRACKER} run_id=uuid accelerator=T4 accelerator_count=1
            file  started_at
            a/1   2026-01-01T09:00:01
        expect staging/distinct_runs run_key={alone} file=inbox/e workload=mine accelerator=T4
    """)


def test_two_trackers_with_the_same_hours_and_speed_saw_one_run(joined):
    joined(f"""
        {TRACKER} minutes=60 accelerator_count=8
            file  started_at           tokens_per_second  final_loss
            a/1   2026-01-01T23:59:58  1000               -
            a/2   2026-01-03T09:00:00  1000               -
            a/3   2026-01-05T09:00:00  1000               2.0
            a/4   2026-01-07T09:00:00  1000               -
            a/5   2026-01-09T09:00:00  1000               -
        {OTHER_TRACKER} minutes=60
            file  started_at           tokens_per_second  final_loss  accelerator_count
            b/1   2026-01-02T00:00:03  1010               -           8
            b/2   2026-01-03T09:00:00  1100               -           8
            b/3   2026-01-05T09:00:00  1000               3.0         8
            b/4   2026-01-07T09:00:00  1000               -           16
            b/5   2026-01-09T10:00:00  1000               -           8
        expect staging/merged_runs
            file  also_seen_in
            a/1   [b/1]
            a/2   -
            a/3   -
            a/4   -
            a/5   -
            b/2   -
            b/3   -
            b/4   -
            b/5   -
    """)


def test_runs_that_plainly_differ_stay_apart_whatever_they_share(joined, built):
    joined(f"""
        given pulled_runs status=success connection=a format=MLflow minutes=60
            file    workload  accelerator  job_id  started_at           tokens_per_second
            chip    w         A100         -       2026-01-01T09:00:00  1000
            model   alpha     -            -       2026-01-03T09:00:00  1000
            speed   w         -            7       2026-01-05T09:00:00  1000
            stage   w         -            8       2026-01-07T09:00:00  1000
        {OTHER_TRACKER} minutes=60 accelerator=H100
            file  job_id  started_at           tokens_per_second
            b/1   -       2026-01-01T09:00:00  1000
            b/2   -       2026-01-03T09:00:00  1000
            b/3   7       2026-01-05T09:00:00  100
            b/4   8       2026-01-07T11:00:00  1000
        expect staging/slurm_jobs
            job_id
    """)
    assert built.column("also_seen_in", "staging/merged_runs") == [None] * 8


def test_a_run_over_two_attempts_has_the_last_ones_state_and_no_telemetry(joined):
    joined(f"""
        given pulled_jobs job_id=7
            state      hosts  started_at           ended_at
            preempted  n1     {NINE}               2026-01-01T09:30:00
            completed  n2     2026-01-01T10:00:00  2026-01-01T10:30:00
        {TRACKER} file=a job_id=7 started_at={NINE} minutes=90
        expect staging/scheduled_runs job_state=completed window_key=-
    """)


def test_runs_of_a_sweep_are_joined_only_where_their_losses_tell_them_apart(joined):
    joined(f"""
        {TRACKER} job_id=7 started_at={NINE} minutes=60 tokens_per_second=1000
            file  final_loss
            a/1   2.0
            a/2   2.0
            a/3   3.0
        {LOG} job_id=7 started_at=2026-01-01T01:00:00 minutes=62 tokens_per_second=1000
            file    final_loss  step_time_s
            logs/1  2.0         1.1
            logs/3  3.0         1.2
        expect staging/merged_runs
            file    also_seen_in
            a/1     -
            a/2     -
            a/3     [logs/3]
            logs/1  -
    """)


def test_three_sightings_are_one_run_though_two_of_them_share_no_clue(joined, built):
    joined(f"""
        {TRACKER} file=a/1 started_at={NINE} minutes=60 tokens_per_second=1000
        {OTHER_TRACKER} file=b/1 started_at={NINE} minutes=60 tokens_per_second=1000 job_id=7
        {LOG} file=logs/1 job_id=7 step_time_s=1
        expect staging/merged_runs file=a/1 also_seen_in=[b/1,logs/1]
    """)
    assert len(set(built.column("first_key", "staging/same_runs"))) == 1


def test_a_log_that_a_folder_holds_twice_is_seen_once(built):
    built.check(f"""
        {LOG} step_time_s=1.5 timed_steps=9
            file        run_id
            run.log     run
            zelda.log   link
        expect staging/run_sightings run_id=run origin='logs: Megatron'
    """)


def test_a_job_gives_its_count_and_times_only_to_a_run_that_had_it_alone(joined):
    joined(f"""
        given pulled_jobs state=completed accelerator=a100 accelerator_count=8 minutes=60
            job_id  array_job_id  hosts   started_at           ended_at
            7       5_2           n[1-2]  {NINE}               2026-01-01T10:00:00
            8       -             n[3-4]  {NINE}               2026-01-01T10:00:00
            9       -             old     2020-01-01T09:00:00  2020-01-01T10:00:00
        {TRACKER} tokens_per_second_per_accelerator=10
            file    job_id  started_at  hosts
            alone   5_2     -           n1
            first   8       {NINE}      n3
            second  8       {NINE}      -
            reused  9       {NINE}      -
        expect staging/completed_runs
            file    accelerator  tokens_per_second  minutes  hosts   lacking
            alone   a100         80                 60       n[1-2]  -
            first   a100         -                  -        n3      [accelerator_count]
            second  a100         -                  -        n[3-4]  [accelerator_count]
            reused  -            -                  -        -       [accelerator,accelerator_count]
    """)


def test_a_job_that_broke_off_fails_a_time_but_not_a_rate(joined):
    joined(f"""
        given pulled_jobs state=timeout started_at={NINE} ended_at=2026-01-01T10:00:00 minutes=60
            job_id
            1
            2
        {TRACKER} accelerator=T4 accelerator_count=1
            file   job_id  tokens_per_second
            timed  1       -
            rated  2       5
        expect staging/completed_runs job_state=timeout
            file   status   failure
            timed  failed   timeout
            rated  success  -
    """)


def test_a_run_by_a_local_clock_is_asked_for_in_the_hours_of_its_job(joined, built):
    joined(f"""
        given pulled_jobs state=completed started_at={NINE} ended_at=2026-01-01T10:00:00
            job_id  hosts
            1       n1
            2       n2
        {TRACKER} minutes=30
            file   job_id  started_at
            utc    1       2026-01-01T09:10:00
            local  2       2026-01-01T01:10:00
            bare   -       2026-01-01T09:10:00
        expect staging/scheduled_runs
            file   window_start           window_end
            utc    '2026-01-01 09:10:00'  '2026-01-01 09:40:00'
            local  '2026-01-01 09:00:00'  '2026-01-01 10:00:00'
            bare   '2026-01-01 09:10:00'  '2026-01-01 09:40:00'
    """)
    assert built.column("hosts", "queries/run_windows") == ["n2", "n1"]


def test_telemetry_tells_the_accelerator_and_the_driver_on_which_its_gpus_agree(built):
    built.check("""
        given scheduled_runs status=success accelerator_count=2 job_accelerator=h100
            run_key  window_key
            1        alike
            2        mixed
        given pulled_gpus accelerator=H100-SXM
            window_key  driver_version
            alike       550
            alike       550
            mixed       550
            mixed       570
        expect staging/completed_runs accelerator=H100-SXM
            run_key  driver_version
            1        550
            2        -
    """)


def test_pulled_telemetry_counts_once_and_gives_way_to_a_file(built):
    built.check("""
        given completed_runs
            run_key  window_key
            1        w1
            2        w2
        given run_names
            run_key  unique_id
            1        twin#1
            2        filed
        given telemetry_gpus run_id=filed file=gpus.csv
        given pulled_gpus
            window_key  file
            w1          connected/a
            w1          connected/b
            w2          connected/a
        expect staging/stg_telemetry
            run_id  file
            twin#1  connected/a
            filed   inbox/gpus.csv
    """)


def test_a_job_that_two_connections_gave_is_listed_as_it_ended(built):
    built.check(f"""
        given pulled_jobs job_id=7 started_at={NINE} hosts=n1
            connection  state      ended_at
            dump        running    -
            live        completed  2026-01-01T10:00:00
        expect staging/slurm_jobs connection=live state=completed
    """)


def test_a_run_without_its_hardware_is_told_what_would_complete_it(built):
    built.check("""
        given completed_runs
            file  lacking                            job_id  job_state
            a     [accelerator,accelerator_count]    -       -
            b     [accelerator_count]                7       -
            c     [accelerator]                      8       completed
            d     -                                  -       -
    """)
    a, b, c = built.column("reason", "staging/incomplete_runs")
    assert a.startswith("accelerator and accelerator_count are missing")
    assert "--set accelerator=8xH100" in a
    assert b.endswith("connect the Slurm that ran job 7")
    assert c.endswith("job 8 has other runs too or does not tell")
    built.build("staging/incomplete_runs")
    assert built.column("path", "queries/checked_incomplete") == ["a", "b", "c"]
    assert built.column("source", "marts/quarantine") == ["connected"] * 3
