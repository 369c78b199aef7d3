"""The queries that choose what the report shows, and count what it leaves out."""


def test_a_teams_own_starting_points_come_before_the_latest_benchmarks(published):
    published.check("""
        given workloads
            workload  last_round
            own       -
            old       4.0
            new       5.1
        given upgrades
            workload  from_accelerator  from_source  gain
            own       T4                inhouse      0.1
            own       T4                inhouse      0.2
            old       T4                mlperf       0.1
            new       T4                mlperf       0.1
            new       L4                mlperf       0.1
            new       A2                mlperf       -
            new       never_run         mlperf       0.1
        given results
            workload  accelerator
            own       T4
            old       T4
            old       T4
            old       T4
            new       T4
            new       T4
            new       L4
            new       A2
        expect queries/upgrade_subjects total=4
            workload  accelerator
            own       T4
            new       T4
            new       L4
            old       T4
    """)


def test_the_host_with_the_most_faults_comes_first(published):
    published.check("""
        given hosts
            host_id  host
            a        sound
            b        faulty
        given host_findings
            host_id  status
            a        ok
            a        unknown
            b        warn
            b        warn
            b        ok
        expect queries/checked_hosts total=2 faulty_total=1
            host    fault_count  passed_count  unknown_count
            faulty  2            1             0
            sound   0            1             1
    """)


def test_a_point_knows_its_rank_by_time_and_how_many_there_are(published):
    published.check("""
        given results result_id=slow power_cap_w=300
        given results result_id=fast
        given ranked_configurations workload=w objective=balanced
            result_id  rank  job_minutes
            slow       1     20
            fast       2     10
        expect queries/front_points $workloads=[w] rivals=2
            result_id  time_rank  power_cap_w
            slow       2          300
            fast       1          -
    """)


def test_runs_and_layout_groups_are_counted_beyond_the_hundred_that_are_kept(published):
    published.insert("gpu_health", "select n as run_id from range(103) as t(n)")
    published.insert(
        "parallel_layouts", "select n // 2 as group_id, 'inhouse' as source from range(207) as t(n)"
    )
    assert published.column("total", "queries/notable_gpus") == [103] * 100
    assert published.column("total", "queries/notable_layouts") == [103] * 200
