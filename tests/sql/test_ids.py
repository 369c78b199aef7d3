"""The ids of in-house results and runs, which users keep, and which therefore never change."""

import pytest

RUN = "given stated_runs file=f workload=w accelerator=T4 accelerator_count=8 status=success"


@pytest.fixture
def ids(built):
    """Stages the runs that were given, and returns each line's result id and run key."""

    def stage():
        for table in ("latest_runs", "distinct_runs", "run_names"):
            built.build(f"staging/{table}")
        built.connection.execute("delete from run_workloads")
        built.insert("run_workloads", "select run_key, workload from distinct_runs")
        rows = built.rows("staging/stg_inhouse_runs")
        return {row["line"]: (row["result_id"], row["run_key"]) for row in rows}

    built.check("given accelerator_spellings spelling=T4 accelerator=T4")
    return stage


def test_a_plain_run_has_the_ids_that_were_released(built, ids):
    built.check(f"{RUN} line=1 minutes=10 provider=aws")
    assert ids() == {1: ("inhouse-fd11c6b9f9297d59", "d8f183f7d3f876af")}
    assert built.column("run_id", "staging/stg_inhouse_runs") == ["inhouse-d8f183f7d3f876af"]


def test_a_run_that_states_every_field_has_the_ids_that_were_released(built, ids):
    """A name that joins or leaves either frozen list changes these."""
    ((fields,),) = built.connection.execute("select run_id_fields()").fetchall()
    table = built.connection.table("stated_runs")
    kinds = dict(zip(table.columns, map(str, table.types), strict=True))
    values = {"VARCHAR": "x", "BOOLEAN": "false", "TIMESTAMP": "2025-01-02"}
    stated = " ".join(f"{name}={values.get(kinds[name], 1)}" for name in fields)
    built.check(f"given stated_runs line=1 {stated}")
    assert ids() == {1: ("inhouse-237ee6a1a55314b1", "db5dfa5c5bb4d33c")}


@pytest.fixture
def before_a_new_column(built, ids):
    """The ids of six runs, after which they come to state a column `new_setting`."""
    built.check(f"""
        {RUN}
            line  provider  minutes
            1     aws       1
            2     aws       2
            3     aws       3
            4     gcp       4
            5     gcp       5
            6     azure     6
    """)
    before = ids()
    built.connection.execute("""
        create or replace table stated_runs as
        select *, ['a', 'b', null, 'a', null, 'b'][line] as new_setting from stated_runs
    """)
    return before


def test_a_new_column_changes_no_id(ids, before_a_new_column):
    assert ids() == before_a_new_column


def test_an_added_setting_renames_only_results_that_it_separates(built, ids, before_a_new_column):
    built.connection.execute("create or replace temp macro added_settings() as ['new_setting']")
    before, after = before_a_new_column, ids()
    assert {line for line in before if after[line] != before[line]} == {1, 2}
    assert len({after[line][0] for line in (1, 2, 3)}) == 3
    assert [after[line][1] for line in before] == [run for _, run in before.values()]


def test_outcomes_make_no_new_result_and_a_cap_makes_no_new_sweep(built, ids):
    built.check(f"""
        {RUN} to_target=true
            line  minutes  epochs  power_cap_w  precision
            1     1        3       70           fp16
            2     2        4       70           fp16
            3     3        3       50           fp16
            4     4        3       70           fp8
    """)
    results = {line: result for line, (result, _) in ids().items()}
    sweeps = {row["line"]: row["sweep_key"] for row in built.rows("staging/stg_inhouse_runs")}
    assert results[1] == results[2]
    assert len(set(results.values())) == 3
    assert sweeps[1] == sweeps[2] == sweeps[3] != sweeps[4]
