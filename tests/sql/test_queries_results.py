"""The queries about results, workloads and rankings."""


def test_rounds_and_workloads_are_ordered_by_the_rounds_number(published):
    published.check("""
        given rounds
            suite      round
            training   6.10
            training   6.9
            inference  6.10
        expect queries/rounds
            suite      round
            inference  6.10
            training   6.9
            training   6.10
        given workloads
            workload  last_round  result_count
            ours      -           99
            old       6.9         50
            rare      6.10        1
            usual     6.10        2
        expect queries/workloads
            workload
            usual
            rare
            old
            ours
    """)


def test_the_headline_is_the_most_measured_workload_of_the_newest_round(published):
    published.check("""
        given ranked_configurations
            workload  round  objective
            ours      -      balanced
            old       6.9    balanced
            old       6.9    balanced
            old       6.9    balanced
            rare      6.10   balanced
            rare      6.10   time
            usual     6.10   balanced
            usual     6.10   balanced
        expect queries/headline_workload workload=usual
    """)


def test_providers_and_systems_are_listed_once(published):
    published.check("""
        given results
            provider  submitter  system  accelerator_count
            -         B          box     8
            -         B          box     8
            aws       A          rack    8
            -         -          cpus    0
        expect queries/providers
            name
            B
            aws
        expect queries/systems
            system
            rack
            box
    """)


def test_inhouse_runs_are_counted_by_status_and_workload(published):
    published.check("""
        given results is_verified=true
        given results is_verified=false
        given inhouse_runs
            workload  result_id  status      started_at
            a         -          unfinished  2025-03-01
            a         -          failed      2025-01-01
            a         -          failed      -
            b         r          success     -
            c         r          success     -
            d         r          success     -
            e         r          success     -
            e         r          success     -
        expect queries/freshness public_count=1 own_count=8 last_own_start='2025-03-01 00:00:00'
        expect queries/unsuccessful_runs
            status      run_count
            failed      2
            unfinished  1
        expect queries/own_workloads
            workload
            e
            b
            c
    """)


def test_holdings_count_no_result_twice(published):
    published.check("""
        given results
            source
            mlperf
            mlperf
            inhouse
        given published_throughput
            source
            mlperf
            literature
        given prices provider=a
        given purchase_prices accelerator=b
        expect queries/holdings training_results=2 published_runs=1 own_runs=0 prices=2
    """)


def test_energy_is_that_of_verified_first_filings(published):
    published.check("""
        given results minutes=10 accelerator_count=2 tdp_w=500
            result_id  workload  is_verified  refiled_of  energy_kj
            hungry     w         true         -           1200
            thrifty    w         true         -           900
            other      x         true         -           600
            again      w         true         hungry      1200
            own        w         false        -           60
            unmetered  w         true         -           -
        expect queries/measured_energy $workload=w
            result_id  mean_power_kw
            thrifty    1.5
            hungry     2
        expect marts/drawn_power systems=3 lowest_w=0 usual_w=250 highest_w=500
    """)
    everywhere = published.column("result_id", "queries/measured_energy", workload=None)
    assert everywhere == ["thrifty", "hungry", "other"]


def test_one_run_of_fixed_length_means_that_not_all_stop_at_a_target(published):
    published.check("""
        given results
            source   workload  to_target
            inhouse  a         true
            inhouse  b         false
            mlperf   a         false
        expect queries/stops_at_target $source=inhouse $workload=a source=inhouse
    """)
    assert published.rows("queries/stops_at_target", source="inhouse", workload=None) == []


def test_scores_come_with_their_result_and_their_cluster_if_ranked(published):
    published.check("""
        given workloads workload=w measure=minutes
        given results result_id=ranked submitter=A
        given results result_id=open submitter=B
        given result_scores
            workload  objective  result_id  position
            w         time       ranked     2
            w         time       open       1
            w         cost       ranked     1
        given ranked_configurations result_id=ranked objective=time cluster=big
        given ranked_configurations result_id=open objective=cost cluster=small
        expect queries/scored_results $workload=w $objective=time measure=minutes
            submitter  cluster
            B          -
            A          big
    """)


def test_clusters_are_ranked_within_their_workload_and_objective(published):
    published.check("""
        given ranked_clusters
            workload  objective  cluster  rank
            w         time       small    2
            w         time       big      1
            w         cost       small    1
            x         time       big      1
        given clusters
            workload  cluster  most_accelerators
            w         small    8
            w         big      64
            x         big      512
        expect queries/ranked_clusters $workload=w $objective=time
            cluster  most_accelerators
            big      64
            small    8
    """)


def test_a_leader_knows_its_rivals_and_its_ties(published):
    published.check("""
        given workloads workload=a last_round=6.9
        given workloads workload=b last_round=6.10
        given ranked_configurations objective=time
            workload  result_id  rank  tie_group
            a         a1         1     1
            a         a2         2     1
            a         a3         3     2
            b         b1         1     1
    """)
    published.insert("results", "select result_id from ranked_configurations")
    published.check("""
        expect queries/leaders
            result_id  rivals  tied
            b1         1       0
            a1         3       1
    """)


def test_the_front_and_a_teams_own_are_among_the_400_points(published):
    published.insert(
        "ranked_configurations",
        "select n as result_id, n as rank, n = 403 as is_pareto, n != 402 as is_verified,"
        " 'w' as workload, 'balanced' as objective from range(1, 404) as t(n)",
    )
    published.insert("results", "select result_id from ranked_configurations")
    published.check("""
        given ranked_configurations result_id=1 rank=0 is_pareto=true workload=w objective=time
        given ranked_configurations result_id=1 rank=0 workload=x objective=balanced
    """)
    ranks = published.column("rank", "queries/front_points", workloads=["w"])
    assert ranks == [*range(1, 399), 402, 403]


def test_timed_results_are_on_accelerators_and_say_if_they_compare(published):
    published.check("""
        given workloads workload=w measure=minutes
        given results workload=w
            result_id  division  refiled_of  accelerator_count
            closed     closed    -           8
            own        -         -           8
            open       open      -           8
            again      closed    closed      8
            cpus       closed    -           0
    """)
    published.insert(
        "result_scores", "select result_id, unnest(['time', 'cost']) as objective from results"
    )
    published.check("""
        expect queries/timed_results measure=minutes
            result_id  is_comparable
            closed     true
            own        true
            open       false
            again      false
    """)


def test_like_results_are_comparable_and_the_fastest_comes_first(published):
    published.check("""
        given timed_results
            result_id  workload  accelerator  is_comparable  job_minutes
            a          w         T4           true           2
            b          w         L4           true           1
            c          w         T4           false          1
            d          w         A10          true           1
            e          x         T4           true           1
        expect queries/like_results $workloads=[w] $accelerators=[T4,L4]
            result_id
            b
            a
    """)


def test_a_name_is_taken_in_the_first_way_that_fits_any_result(published):
    published.check("""
        given timed_results
            result_id  workload  provider  submitter  system  round  path       is_comparable
            r1         w         aws       -          box     -      runs.csv   true
            r10        w         -         Acme       aws     5.1    Acme/bert  true
            r11        w         -         Acme       Box     5.1    Acme/open  false
            r2         x         -         -          box     -      more.csv   true
        given runs run_id=monday result_id=r10
    """)

    def named(name, workload=None):
        return published.column("result_id", "queries/named_results", name=name, workload=workload)

    assert named("r1") == ["r1"]
    assert named("monday") == ["r10"]
    assert named("AWS") == ["r1"]
    assert named("acme") == ["r10"]
    assert named("box") == ["r1", "r11", "r2"]
    assert named("box", workload="x") == ["r2"]
    assert named("5.1/acme") == ["r10", "r11"]
    assert named("nothing") == []


def test_a_run_is_timed_by_its_workloads_measure(published):
    published.check("""
        given workloads workload=w measure=samples_per_second
        given results workload=w result_id=asked
        given results workload=w result_id=other
        given runs minutes=3
            run_id  result_id  samples_per_second
            b       asked      -
            a       asked      1000
            c       other      1000
        given inhouse_runs run_id=a other={}
        expect queries/timed_runs $ids=[asked]
            run_id  job_minutes  other
            a       1000/60      {}
            b       -            -
    """)
