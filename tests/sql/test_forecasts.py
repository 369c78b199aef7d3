"""What the software gain is measured on, and what forecasts read of a publication."""

from tests.sql.harness import Tables
from trainrank.database import connect
from trainrank.schemas.predictions import SOFTWARE_GAINS
from trainrank.sql import read_sql


def test_a_pair_is_a_public_result_and_its_submitters_earlier_one(built):
    built.check("""
        given backtest_results source=mlperf accelerator=T4
            result_id  round  job_minutes
            old        5.0    12
            new        5.1    10
            slow       5.1    30
        given stack_pairs
            kind            result_id  reference_result_id
            software_gain   new        old
            underperformer  slow       new
            software_gain   inference  old
        expect features/forecast_pairs source=mlperf accelerator=T4
            round  job_minutes  earlier_round  earlier_job_minutes
            5.1    10           5.0            12
    """)


def test_a_cell_has_its_fastest_time_and_the_date_of_its_round_or_last_run(published):
    published.check("""
        given workloads workload=bert measure=minutes
        given workloads workload=ours measure=tokens_per_second
        given prediction_cells workload=bert result_id=a round=5.1 job_minutes=20
        given prediction_cells workload=ours result_id=b job_minutes=1000
        given results result_id=a suite=training round=5.1 minutes=10
        given results result_id=b minutes=5 tokens_per_second=1e6
        given rounds round=5.1
            suite      measured_at
            training   2025-10-01
            inference  2025-07-01
        given runs
            result_id  started_at
            a          2019-01-01
            b          2026-01-01
            b          2026-02-01
        expect queries/workload_cells $workload=bert
            job_minutes  fastest_minutes  measured_at
            20           10               '2025-10-01 00:00:00'
        expect queries/workload_cells $workload=ours
            fastest_minutes  measured_at
            100/6            '2026-02-01 00:00:00'
    """)


def test_errors_ahead_are_pooled_over_rounds(published):
    published.check("""
        given backtest_ahead
            situation  rounds_ahead  is_gain_applied  round
            new_chip   1             false            -
            seen_chip  2             false            -
            seen_chip  1             true             -
            seen_chip  1             false            -
            seen_chip  1             false            5.1
        expect queries/backtest_ahead_errors
            situation  rounds_ahead  is_gain_applied
            seen_chip  1             false
            seen_chip  1             true
            seen_chip  2             false
            new_chip   1             false
    """)


def test_an_earlier_publication_has_the_columns_of_the_gains_and_no_rows():
    with connect(":memory:", threads=1) as database:
        database.execute(read_sql("migrations/publication/003_software_gain"))
        assert database.table("software_gains").columns == list(SOFTWARE_GAINS.columns)
        assert Tables(database).rows("software_gains") == []
