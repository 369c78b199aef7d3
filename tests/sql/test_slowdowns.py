"""What the search for slowdowns reads, and which of its findings are news."""

import json

from tests.sql.test_transformers import MODELS
from trainrank.sql import read_sql


def test_a_history_has_only_dated_sound_runs_with_a_speed(built):
    built.check("""
        given inhouse_runs workload=w
            run_id     status   started_at  implausible  confirmed  minutes
            kept       success  2025-01-01  -            -          1
            confirmed  success  2025-01-01  odd          true       1
            doubted    success  2025-01-01  odd          -          1
            failed     failed   2025-01-01  -            -          1
            undated    success  -           -            -          1
            untimed    success  2025-01-01  -            -          -
        expect features/history_runs
            run_id
            kept
            confirmed
    """)


def test_what_the_team_chose_is_a_setting_and_its_software_a_fact(built):
    built.check("""
        given results result_id=r tdp_w=700
        given inhouse_runs result_id=r workload=w status=success started_at=2025-01-01 minutes=1
            run_id  power_cap_w  variant  precision  driver_version  steps  to_target
            plain   -            -        -          -               -      false
            stated  700          -        amp_bf16   560             10     false
            capped  400          -        -          -               10     true
            other   -            b        -          -               -      false
    """)
    runs = {row["run_id"]: row for row in built.rows("features/history_runs")}
    assert [n for n, row in runs.items() if row["family"] == runs["plain"]["family"]] == [
        "plain",
        "stated",
    ]
    assert json.loads(runs["stated"]["settings"]) == {"precision": "bf16"}
    assert json.loads(runs["stated"]["facts"]) == {"driver_version": "560"}
    assert len({row["work"] for row in runs.values()}) == 3


def test_every_result_with_a_model_is_checked_unless_the_forecast_lacks_its_settings(built):
    built.check(MODELS)
    names = ("result_id", "fast", "undated", "full", "capped")
    ids = "\n".join(f"            {name}" for name in names)
    built.check(f"""
        given forecast_chips accelerator=H
        given forecast_results accelerator=H\n{ids}
        given run_models spelling=m sequence_length=2048 task=sft\n{ids}
        given results workload=w accelerator_count=8 tokens_per_second=800 tdp_w=700
            result_id  precision  power_cap_w
            fast       amp_bf16   700
            undated    -          -
            full       fp32       -
            capped     bf16       400
        given stated_runs file=a.csv first_seen_at=2025-06-01
        given inhouse_runs file=inbox/a.csv status=success
            run_id  result_id  started_at  tokens_per_second
            b       fast       2025-01-01  400
            a       fast       2025-01-02  1200
            c       undated    -           800
            d       full       -           800
            e       capped     -           800
    """)
    assert len(built.rows("features/modelled_results")) == 4
    built.build("features/modelled_results")
    built.check("""
        expect features/checked_results tokens_per_second_per_accelerator=100
            result_id  run_count  first_run_id  found_at               last_run_ratio
            fast       2          b             '2025-01-01 00:00:00'  1.5
            undated    1          c             '2025-06-01 00:00:00'  1
    """)


def test_news_is_what_lasts_and_was_found_within_a_month_of_the_newest_run(published):
    published.check("""
        given inhouse_runs started_at=2025-03-01
        given inhouse_runs started_at=2099-01-01
        given slowdowns kind=slower_than_before first_slow_at=2025-01-01 speed_loss_low=0.01
            slowdown_id  speed_loss  found_at    recovered_at
            small        0.05        2025-02-20  -
            large        0.2         2025-02-01  -
            old          0.2         2025-01-15  -
            over         0.2         2025-02-20  2025-02-25
        given slowdowns kind=below_forecast speed_loss=0.8 speed_loss_low=0.5
            slowdown_id  found_at
            undated      2025-12-20
            undated_old  2025-06-01
        expect queries/current_slowdowns $now=2026-01-01
            slowdown_id
            large
            small
            undated
        expect queries/past_slowdowns $ids=[large,small,undated]
            slowdown_id
            undated_old
            over
            old
    """)


def test_an_older_publication_has_no_slowdowns(published):
    published.connection.execute(read_sql("migrations/publication/006_slowdowns"))
    assert published.rows("queries/current_slowdowns", now="2026-01-01") == []
