"""From stored hosts to the runs that they describe, and what `compare` asks of them."""


def test_hosts_of_the_inbox_and_of_connections_are_listed_once(built):
    built.check("""
        given stated_hosts host=n1 file=a run_files=[a.csv] evidence={}
            entry
            1
            2
        given pulled_hosts host=n1 file=connected/b run_files=[connected/b] evidence={}
        expect staging/stg_hosts host=n1
            file         run_files
            inbox/a      [inbox/a.csv]
            connected/b  [connected/b]
    """)
    built.build("staging/stg_hosts")
    built.check("""
        expect features/described_hosts evidence={}
            file
            connected/b
            inbox/a
    """)
    assert len(set(built.column("host_id", "features/described_hosts"))) == 2


def test_a_host_goes_with_its_recorded_run_or_with_the_runs_on_its_accelerator(built):
    built.check("""
        given stg_hosts
            host_id   run_files  run_id  accelerator
            first     [record]   job     -
            second    [record]   job#2   -
            pasted    [table]    -       'NVIDIA H100 80GB HBM3'
            any_chip  [table]    -       -
        given distinct_runs
            run_key  file     run_id  accelerator  also_seen_in
            again    record   job#2   H100         -
            hopper   table    -       h100-sxm     -
            ampere   table    -       A100         -
            tracked  tracker  abc     A100         [table]
            apart    other    job     H100         -
        expect staging/hosts_of_runs
            run_key  host_id
            again    second
            hopper   pasted
            hopper   any_chip
            ampere   any_chip
            tracked  any_chip
    """)


def test_runs_are_published_with_their_hosts_by_their_ids(built):
    built.check("""
        given hosts_of_runs run_key=k host_id=h
        given run_names
            run_key  unique_id
            k        job#k
            other    job#other
        expect marts/run_hosts run_id=job#k host_id=h
    """)


def test_compare_asks_for_the_hosts_and_warnings_of_its_runs_only(published):
    published.check("""
        given runs
            run_id  result_id
            a       asked
            b       other
        given run_hosts
            run_id  host_id
            a       ha
            b       hb
        given hosts host_settings={} recorded_at=2026-01-01
            host_id
            ha
            hb
        given host_findings
            host_id  check  status  severity
            ha       iommu  warn    1
            ha       acs    warn    2
            ha       nvlink ok      0
            hb       acs    warn    2
        expect queries/hosts_of_results $ids=[asked] run_id=a is_recorded=true
        expect queries/faults_of_runs $ids=[a]
            check
            acs
            iommu
    """)


def test_a_cpu_run_is_of_a_workload_of_its_own_and_never_a_benchmarks(built):
    built.check("""
        given catalog_workloads name=resnet
        given distinct_runs status=success minutes=1 is_benchmark=true
            run_key  workload  accelerator_count
            gpu      ours      8
            cpu      ours      0
            named    ours_cpu  0
            public   resnet    0
        expect staging/run_workloads benchmark=- is_namesake=false
            run_key  workload
            gpu      ours
            cpu      ours_cpu
            named    ours_cpu
            public   resnet_cpu
    """)


def test_a_recorded_run_may_be_far_slower_than_its_like_but_not_far_faster(built):
    built.check("""
        given run_figures workload=w accelerator=T4 accelerator_count=1
            run_id    minutes  is_recorded
            a         100      false
            b         100      false
            c         100      false
            d         100      false
            typed     1200     false
            recorded  1200     true
            cut       1        true
        expect staging/outlying_runs
            run_id
            typed
            cut
    """)
