"""The tables that the gate judges."""


def test_changes_are_what_was_added_amended_or_withdrawn(published):
    published.check("""
        given previous_results
            result_id  round  minutes  accelerator
            same       6.9    10       T4
            slower     6.10   10       T4
            named      6.9    10       -
            gone       6.8    10       T4
        given results accelerator=T4
            result_id  round  minutes
            same       6.9    10.000000000001
            slower     6.10   11
            named      6.9    10
            new        7.0    5
        expect audits/result_changes
            result_id  change     previous_minutes  minutes
            gone       withdrawn  10                -
            named      amended    10                10
            slower     amended    10                11
            new        added      -                 5
    """)


def test_only_changed_public_results_are_judged(published):
    published.check("""
        given results round=5.1 energy_kj=600 accelerator_minutes=20
            result_id  source   path
            new        mlperf   A/new
            old        mlperf   A/old
            own        inhouse  runs.csv
        given result_changes result_id=new
        given result_changes result_id=own
        expect audits/fresh_results subject=training_results_v5.1/A/new watts_per_accelerator=500
    """)


def test_coverage_counts_only_what_was_known_of_public_results(published):
    published.check("""
        given previous_results
            result_id  memory_gb
            kept       16
            lost       16
            learnt     -
            own        16
        given results suite=training round=5.1
            result_id  source   memory_gb
            kept       mlperf   16
            lost       mlperf   -
            learnt     mlperf   16
            own        inhouse  -
        expect audits/coverage
            subject                                                       share_still_known
            'round 5.1 has memory_gb for 1 of the 2 results that had it'  0.5
    """)


def test_a_round_may_lose_a_tenth_or_two_results_but_never_half(published):
    published.check("""
        given previous_rounds suite=training
            round  origin  result_count
            1.0    git     100
            2.0    git     9
            3.0    bundle  4
            4.0    bundle  50
            5.0    git     0
        given rounds suite=training round=1.0 result_count=95
        given rounds suite=training round=3.0 result_count=1
        expect audits/round_counts
            result_count  fewest_results
            95            90
            0             7
            1             3
    """)


def test_a_leader_is_new_if_another_or_none_led_before(published):
    published.check("""
        given previous_ranked_configurations workload=w
            objective  rank  result_id
            time       1     a
            time       2     b
            balanced   1     a
        given ranked_configurations workload=w
            objective  rank  result_id
            time       1     b
            time       2     a
            balanced   1     a
            cost       1     a
        expect audits/new_leaders
            objective  result_id  previous_result_id
            cost       a          -
            time       b          a
    """)


def test_a_ranked_row_must_have_its_results_time(published):
    published.check("""
        given results
            result_id  minutes
            same       1
            untimed    -
            stale      2
        given ranked_configurations
            result_id  minutes
            same       1
            untimed    -
            stale      3
            orphan     1
        expect audits/ranked_rows
            subject  matching_result_id
            same     same
            untimed  untimed
            stale    -
            orphan   -
    """)


def test_every_estimate_that_has_an_interval_is_gathered(published):
    published.check("""
        given regression_coefficients model_id=m term=tdp ci_low=1 estimate=2 ci_high=3
        given regression_coefficients model_id=m term=unestimated
        given matched_pairs model_id=m accelerator=T4 effect_low=1 effect=2 effect_high=3
        given backtest_predictions result_id=b minutes_low=1 predicted_minutes=2 minutes_high=3
        given backtest_ahead_predictions
            result_id  minutes_low  predicted_minutes  minutes_high
            ahead      1            2                  3
        given software_gains age_rounds=1 gain_low=1 gain=2 gain_high=3
        given software_gains age_rounds=2 gain=2
        given feature_importance workload=w variables=v
            importance_low  importance  importance_high
            1               2           3
            -               2           -
        given ranked_clusters workload=w cluster=c score_low=1 score=2 score_high=3
        given ranked_clusters workload=w cluster=lone score=2
        given ranked_configurations result_id=r score_low=1 score=2 score_high=3
        given ranked_configurations result_id=once score=2
        given scaling_curves curve_id=s fitted_minutes_low=1 fitted_minutes=2 fitted_minutes_high=3
        given scaling_curves curve_id=unfitted
        expect audits/intervals ci_low=1 estimate=2 ci_high=3
            subject
            'm tdp'
            'm T4'
            ahead
            'gain at age 1'
            b
            'w v'
            'w c'
            r
            s
    """)


def test_a_files_runs_are_accounted_for_only_by_changes_since_the_last_publication(published):
    published.check("""
        given previous_inhouse_files stated_run_count=5
            file
            edited
            lost
            lost_again
        given inhouse_files file=edited stated_run_count=3
        given previous_inhouse_changes file=lost_again changed_at=2025-01-01
        given inhouse_changes
            file        changed_at  run_count
            edited      2025-01-02  2
            lost_again  2025-01-01  5
        expect audits/inhouse_counts earlier_count=5
            subject                               accounted_for
            'edited has 3 runs, down from 5'      5
            'lost has 0 runs, down from 5'        0
            'lost_again has 0 runs, down from 5'  0
    """)


def test_a_withdrawn_round_is_not_missed(published):
    published.check("""
        given previous_rounds suite=training origin=git result_count=9
            round
            5.0
            5.1
        given withdrawn_rounds round=5.0
        expect audits/round_counts subject='round 5.1 has 0 results, down from 9'
    """)
