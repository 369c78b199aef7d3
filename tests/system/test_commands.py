"""The commands, on a publication made from the bundle alone."""

import csv
import io
import os
import re
import shutil
import signal
import sys

import psutil
import pytest

from benchmarks.transfer import trials
from tests.commands import answer, ask
from tests.processes import (
    PROJECT,
    SHARED,
    TRAINRANK,
    arrow_tables,
    assert_whole,
    background,
    manifest,
    select,
    trainrank,
    wait_until,
)
from trainrank.answers.reader import reading
from trainrank.home import Home
from trainrank.sources.mlperf.bundle import BUNDLE
from trainrank.warehouse.publications import latest_publication

MPT = SHARED / "inhouse/parallelism/mpt_fsdp_throughput.csv"


def test_a_first_run_shows_progress_a_ranking_and_the_files(first_run):
    home, done = first_run
    assert "Published" in done.stderr
    assert len(done.stderr.splitlines()) <= 12
    assert "llama2_70b_lora" in done.stdout
    assert str(home.latest / "trainrank.duckdb") in done.stdout
    assert_whole(home)


def test_the_bundle_is_small_and_holds_eleven_rounds(bundled):
    assert sum(file.stat().st_size for file in BUNDLE.iterdir()) < 2_000_000
    assert select(bundled, "select count(*) >= 2100, count(distinct round) from results") == [
        (True, 11)
    ]
    assert {entry["origin"] for entry in manifest(bundled)["inputs"]["rounds"]} == {"bundle"}


@pytest.mark.parametrize(
    "claim",
    [
        "select count(samples_per_second) / count(*) >= 0.97 from results where is_verified",
        "select count(*) = 0 from unknown_names",
        "select median(abs(held_out_error)) <= 0.075 from scaling_curves",
        "select median_accelerators between 4 and 16 and cluster like '%Hopper' from clusters"
        " join ranked_clusters using (workload, cluster)"
        " where workload = 'resnet' and objective = 'balanced' and rank = 1",
        "select bool_and((workload = 'ssd') = (round < '2')) from results where benchmark = 'ssd'",
        "select count(refiled_of) > 200 from results",
        "select count(refiled_of) = 0 from ranked_configurations join results using (result_id)",
        "select min(accelerator_count) > 0 from ranked_configurations where objective != 'time'",
        "select count_if(verdict = 'supported') = 0 and count(estimate) > 0"
        " from regression_coefficients where term like '%tensor_cores%'",
        "select change = '1.38× tensor cores' from regression_coefficients"
        " where term = 'log(tensor_cores)' and model_id = 'mlperf/throughput/as_asked/pooled'",
        "select bool_and(exp(term_step) <= span) from regression_coefficients"
        " join regression_summaries using (model_id) join (select workload,"
        " max(tensor_cores) / min(tensor_cores) as span from results where vendor = 'NVIDIA'"
        " and tensor_cores > 0 group by all) using (workload) where term = 'log(tensor_cores)'",
        "select count(*) = 2 from regression_outliers where observation = '1.0-d33cb1c418'"
        " and model_id like 'mlperf/throughput/%/pooled'",
        "select main_vendor = 'NVIDIA' and main_vendor_error <= 0.15 from regression_summaries"
        " where model_id = 'mlperf/throughput/best_supported/pooled'",
        "select list(round(effect, 2) order by accelerator) = [0.11, 0.07] from matched_pairs"
        " where model_id = 'mlperf/throughput/as_asked/pooled'"
        " and differences similar to 'memory_gb [^,]*, memory_bandwidth[^,]*' and matches > 9",
        "select list(median_error <= if(situation = 'new_chip', 0.19, 0.05)"
        " and p90_error <= if(situation = 'new_chip', 0.55, 0.3) and coverage >= 0.85"
        " and median_error < baseline_median_error) = [true, true]"
        " from backtest where test = 'forward' and workload = 'pooled' and round is null",
        "select count(*) = 3 from stack_gaps where exceeds_noise"
        " and (kind, round(job_minutes, 1)) in"
        " (('underperformer', 116.1), ('underperformer', 55.6), ('software_gain', 153.6))",
        "select bool_and(comment is not null) from duckdb_tables()",
        "select bool_and(comment is not null) from duckdb_columns() where not internal",
    ],
)
def test_claims_about_the_real_results(bundled, claim):
    assert select(bundled, claim) == [(True,)]


def test_arrow_files_carry_units_and_the_same_rows(bundled):
    tables = arrow_tables(bundled)
    assert tables["results"].schema.field("energy_kj").metadata[b"unit"] == b"kJ"
    for name, table in tables.items():
        assert all(field.metadata[b"description"] for field in table.schema)
        assert select(bundled, f"from {name}") == [tuple(row.values()) for row in table.to_pylist()]


def test_rank_shows_the_best_of_each_configuration(bundled):
    every = answer("rank", "llama2_70b_lora", "--by", "time", "--all")
    best = answer("rank", "Llama2-70B-LoRA", "--by", "time")
    firsts = {}
    for row in every:
        firsts.setdefault((row["accelerator"], row["accelerator_count"]), row["result_id"])
    assert [row["minutes"] for row in every] == sorted(row["minutes"] for row in every)
    assert [row["result_id"] for row in best] == list(firsts.values())
    assert [row["rank"] for row in best] == list(range(1, len(best) + 1))
    assert sum(row["result_count"] for row in best) == len(every)


def test_resnet_from_8_to_3584_h100s(bundled):
    last = answer("scaling", "resnet", "--accelerator", "H100", "--round", "3.0", "--from", 8)
    (row,) = [point for point in last if point["accelerator_count"] == 3584]
    figures = [
        row["speedup"],
        1 / row["efficiency"],
        row["throughput_loss"],
        row["convergence_loss"],
    ]
    assert figures == pytest.approx([73, 6.1, 2.8, 2.2], rel=0.01)


@pytest.mark.skipif(not MPT.is_file(), reason="the shared files are not here")
def test_one_run_on_a100s_predicts_h100s(bundled):
    with reading(latest_publication(bundled)) as data:
        found = trials(data, MPT)
    assert (len(found) > 20, found.held.mean() >= 0.8) == (True, True)
    assert found.error.median() < found.by_peak.median()


def test_query_in_each_format(bundled):
    sql = "select 1.5 as a, '=1+1' as a, null as b, 'nan'::double as c, date '2020-01-02' as d"
    assert answer("query", sql) == [
        {"a": 1.5, "a_": "=1+1", "b": None, "c": None, "d": "2020-01-02"}
    ]
    rows = list(csv.reader(io.StringIO(ask("query", sql, "--format", "csv").stdout)))
    assert rows[1][:3] == ["1.5", "'=1+1", ""]
    assert "[red]\\x1b" in ask("query", "select '[red]' || chr(27)").stdout
    assert answer("query", "from results limit 0") == []


def test_the_cookbook_gives_the_same_from_the_database_and_from_arrow(bundled):
    text = (PROJECT / "docs/reference/sql.md").read_text()
    (script,), scope = re.findall(r"```python\n(.*?)```", text, re.S), {}
    exec(script.replace('"trainrank-data/latest"', repr(str(bundled.latest))), scope)
    queries = re.findall(r"```sql\n(.*?)```", text, re.S)
    assert len(queries) == 10
    for query in queries:
        rows = select(bundled, query)
        assert rows, query
        assert sorted(rows, key=str) == sorted(scope["database"].sql(query).fetchall(), key=str)


def test_the_cookbook_compares_memory_at_equal_compute_link_and_power(bundled):
    queries = re.findall(r"```sql\n(.*?)```", (PROJECT / "docs/reference/sql.md").read_text(), re.S)
    assert [row[:2] for row in select(bundled, queries[4])] == [
        ("A100-SXM4-40GB", "A100-SXM4-80GB"),
        ("H100-SXM5-80GB", "H200-SXM5-141GB"),
        ("V100-SXM2-16GB", "V100-SXM2-32GB"),
    ]


@pytest.mark.parametrize("terms", ["memory_gb,link_gb_s", "pcie_generation", "host_link_gb_s"])
def test_a_link_is_not_supported_where_it_stands_in_for_compute(bundled, terms):
    *_, link = answer("explain", "--terms", terms, "--home", bundled.root)
    assert (link["effect_low"] > 0, link["verdict"]) == (True, "inconclusive")
    assert link["effect_at_equal_compute_low"] < 0 < link["effect_at_equal_compute_high"]


def test_query_writes_nothing(bundled, tmp_path):
    trainrank("query", f"copy results to '{tmp_path}/x.csv'", expect=2, command=TRAINRANK)
    trainrank("query", "drop table results", expect=2, command=TRAINRANK)
    assert list(tmp_path.iterdir()) == []
    assert_whole(bundled)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank", "resnett"], "Did you mean resnet?"),
        (["rank", "lora"], "Did you mean llama2_70b_lora?"),
        (["rank", "bert", "--by", "speed"], "'time'"),
        (["query", "select minuts from results"], "minutes"),
        (["query", " "], "empty"),
        (["run", "--round", "five"], "expected one like 5.1"),
        (["run", "--home", __file__], "cannot be the home folder"),
        (["run", "--home", "what?"], "cannot be the home folder"),
        (["--home", "no-such-home", "status"], "trainrank run"),
    ],
)
def test_a_mistake_gets_one_message(bundled, arguments, message):
    done = trainrank(*arguments, expect=2, command=TRAINRANK)
    assert message in done.stderr
    assert done.stdout == ""


# Each takes at least half as long to load as DuckDB does.
SLOW_TO_LOAD = {"numpy", "scipy", "pydantic", "pyarrow", "pandas", "prefect"}


@pytest.mark.parametrize(
    ("question", "needed"),
    [
        *((f"{command} bert", set()) for command in ("rank", "clusters", "scaling")),
        *((command, set()) for command in ("explain", "power", "layouts", "status")),
        ("compare 4.0-56517e488b", set()),
        ("query select+1", set()),
        ("predict bert --accelerator T4 --count 8", {"numpy"}),
        ("plan bert", {"numpy"}),
        ("size llama2-70b --load 200", {"numpy"}),
    ],
)
def test_commands_that_only_read_import_nothing_heavy(bundled, question, needed):
    command = [sys.executable, "-X", "importtime", "-m", "trainrank"]
    imported = {
        line.rpartition(" ")[2]
        for line in trainrank(*question.split(), command=command).stderr.splitlines()
    }
    assert "duckdb" in imported
    assert imported & SLOW_TO_LOAD <= needed


def test_ctrl_c_ends_a_run_and_its_embedded_server(bundled, tmp_path):
    home = Home(shutil.copytree(bundled.root, tmp_path / "home", symlinks=True))
    variables = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    log = tmp_path / "run.log"
    command = [*TRAINRANK, "run", "--round", "5.1", "--details", "--home", home.root]
    with background(command, log, env=variables | {"HOME": str(tmp_path)}) as run:
        wait_until(lambda: "Read round" in log.read_text(), "the reading")
        (server,) = psutil.Process(run.pid).children()
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(60) != 0
    assert not server.is_running()
    assert "Error" not in log.read_text()
    assert "stopped" in trainrank("status", "--home", home.root, expect=1, command=TRAINRANK).stdout
    assert_whole(home)
