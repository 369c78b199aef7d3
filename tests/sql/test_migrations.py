"""The migrations that move or derive values. The others only declare columns."""

import pytest

from tests.sql.harness import Tables, load_macros
from trainrank.database import connect
from trainrank.sql import read_sql


@pytest.fixture
def database():
    with connect(":memory:", threads=1) as connection:
        yield connection


def test_rounds_and_their_rejections_become_those_of_a_source(database):
    database.execute(read_sql("migrations/001_mlperf"))
    store = Tables(database)
    store.check("""
        given mlperf_rounds round=5.1 origin=git location=url stamp=s revision=r read_at=2025-01-02
        given mlperf_rejections round=5.1 path=A/0.txt line=3 reason=garbled
    """)
    database.execute(read_sql("migrations/005_sources"))
    store.check("""
        expect source_items
            source  item  origin  location  stamp  revision  read_at
            mlperf  5.1   git     url       s      r         '2025-01-02 00:00:00'
        expect source_rejections
            source  item  file                           line  reason
            mlperf  5.1   training_results_v5.1/A/0.txt  3     garbled
    """)
    assert {"mlperf_rounds", "mlperf_rejections"}.isdisjoint(
        name for (name,) in database.execute("show tables").fetchall()
    )


def test_stored_runs_count_as_first_seen_when_their_entry_was_read(database):
    database.execute(read_sql("migrations/002_inhouse"))
    store = Tables(database)
    store.check("""
        given inhouse_entries entry=a stamp=s revision=r is_in_inbox=true read_at=2025-01-02
        given stated_runs entry=a file=a workload=w status=success
    """)
    database.execute(read_sql("migrations/006_keeping"))
    store.check("expect stated_runs first_seen_at='2025-01-02 00:00:00' confirmed=-")


FORMAT_1 = """
    attach ':memory:' as trainrank;
    use trainrank;
    create table results (source text, provider text, system text);
    create table inhouse_runs (provider text, system text);
    create table accelerators (bf16_tflops double, fp16_tflops double, link_domain bigint);
    create table workloads (measure text);
    create table rounds (round text);
    create table quarantine (round text, file text);
    create table result_scores (
        workload text, objective text, score double, job_accelerator_minutes double,
        result_id text, priced_by text
    );
    create table prediction_cells (round text, link_domain bigint);
"""


def test_a_publication_of_format_1_gets_the_columns_of_format_2(database):
    database.execute(FORMAT_1)
    load_macros(database)
    publication = Tables(database)
    publication.check("""
        given results source=mlperf system=Box
        given results source=inhouse system=Box
        given inhouse_runs provider=aws system=Box
        given accelerators fp16_tflops=125 link_domain=2
        given workloads measure=tokens_per_second
        given rounds round=5.1
        given quarantine
            round  file
            5.1    log
            -      prices.csv
            -      inbox/prices.csv
        given result_scores workload=w
            objective  result_id  score  job_accelerator_minutes
            time       a          2      1
            time       b          1      9
            time       c          1      8
            cost       d          5      1
        given prediction_cells round=5.1 link_domain=8
        given prediction_cells link_domain=4
    """)
    database.execute(read_sql("migrations/publication/002_provenance"))
    publication.check("""
        expect results
            source   suite     site
            mlperf   training  -
            inhouse  -         box
        expect inhouse_runs site=aws
        expect accelerators peak_tflops=125 link_is_bridge=true
        expect workloads job_size=1e9
        expect rounds suite=training
        expect quarantine
            file              source
            log               mlperf
            prices.csv        prices
            inbox/prices.csv  inhouse
        expect result_scores
            result_id  position
            c          1
            b          2
            a          3
            d          1
        expect prediction_cells
            round  from_source  link_is_bridge
            5.1    mlperf       false
            -      inhouse      true
    """)
