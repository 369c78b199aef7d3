"""MLPerf Inference, latency curves and load tests, against the files that others published."""

import json
import lzma
import shutil
import subprocess
from collections import Counter

import pandas as pd
import pytest

from tests.processes import SHARED, select
from trainrank.parsing.entry import Entry
from trainrank.parsing.options import parse_options
from trainrank.schemas.columns import to_arrow
from trainrank.schemas.inference import MLPERF_INFERENCE
from trainrank.schemas.serving import LITERATURE_CURVES
from trainrank.sources.literature.build_curves import read_curves
from trainrank.sources.literature.source import BUNDLED
from trainrank.sources.mlperf.bundle import bundled_rounds
from trainrank.sources.mlperf.discovery import look_for
from trainrank.sources.mlperf.fetch import read_round
from trainrank.sources.runs.entry_reader import read_entry
from trainrank.validation import conform

DATA = SHARED / "inference"
TABLES = {
    "4.1": "summary_results.json",
    "5.0": "cmx-result-summary.json",
    "5.1": "summary_results.json",
    "6.0": "summary.csv",
}
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real files are not in {DATA}")


def table_bytes(number):
    (file,) = (DATA / "summaries").glob(f"v{number}_*")
    return lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()


@pytest.fixture
def logs(source):
    """Rounds 4.1 and 5.1 without their tables."""
    for archive in (DATA / "raw").glob("*.tar.xz"):
        subprocess.run(["tar", "-xf", archive, "-C", source], check=True)
    yield source
    shutil.rmtree(source)


@needs_data
def test_the_logs_alone_give_every_official_score_and_power_and_the_bundle_is_current(logs, tables):
    results = tables()["inference_results"].set_index(["round", "path"])
    official = {
        (number, row["Location"]): row
        for number in ("4.1", "5.1")
        for row in json.loads(table_bytes(number))
        if "datacenter" in row["Suite"]
    }
    assert (len(official), set(results.index)) == (1455, official.keys())
    for key, row in official.items():
        ours = results.loc[key]
        # A log has two decimals, and a table six digits.
        assert abs(ours.throughput - row["Performance_Result"]) <= 0.00501 + 5e-6 * ours.throughput
        assert (ours.system, ours.scenario) == (row["Platform"], row["Scenario"].lower())
        if row["Category"] == "closed":
            assert "-".join(filter(pd.notna, [ours.workload, ours.accuracy_target])) == row["Model"]
    metered = results.system_power_w.dropna()
    assert list(metered) == pytest.approx([official[key]["Power_Result"] for key in metered.index])
    assert len(metered) == 39

    # If this part fails after a change to a reader, run `make bundle`.
    for item in (item for item in bundled_rounds() if item.name.startswith("inference-")):
        number = item.name.removeprefix("inference-")
        (folder := logs / f"inference_results_v{number}").mkdir(exist_ok=True)
        (folder / TABLES[number]).write_bytes(table_bytes(number))
        fresh, bundled = (
            read_round(one).validated([MLPERF_INFERENCE])
            for one in (look_for(str(logs), 5, None, item.name), item)
        )
        assert (fresh.revision, fresh.rejections) == (bundled.revision, bundled.rejections)
        rows = [to_arrow(MLPERF_INFERENCE, b.tables["mlperf_inference"]) for b in (fresh, bundled)]
        assert rows[0] == rows[1]


@needs_data
def test_the_bundled_curves_are_current():
    fresh = conform(LITERATURE_CURVES, read_curves(DATA / "serving/silicon_sample.csv.xz"))
    assert fresh.equals(conform(LITERATURE_CURVES, pd.read_parquet(BUNDLED["literature_curves"])))


@needs_data
def test_real_load_tests_are_read_in_their_own_units(tmp_path):
    subprocess.run(["tar", "-xf", DATA / "serving/load_tests.tar.xz", "-C", tmp_path], check=True)
    values = ["accelerator=H100", "accelerator_count=1", "base_model=8B"]
    contents = read_entry(Entry(tmp_path / "load_tests"), parse_options(values, []))
    assert all("summary over stages" in rejection.reason for rejection in contents.rejections)
    assert Counter(row["file"].split("/")[1] for row in contents.load_tests) == {
        **{"aiperf": 3, "guidellm": 2, "inference-perf": 42},
        **{"inferencex": 169, "vllm": 19, "vllm-console": 3},
    }
    first = {row["file"].split("/")[1]: row for row in reversed(contents.load_tests)}
    assert {name: round(row["tpot_ms"], 1) for name, row in first.items()} == {
        **{"aiperf": 18.2, "guidellm": 1.2, "inference-perf": 3.5},
        **{"inferencex": 141.1, "vllm": 45.7, "vllm-console": 54.1},
    }


def test_no_system_counts_twice_in_what_estimates_rest_on(bundled):
    most = """
        select max(n) from (
            select count(*) as n from inference_results
            where division = 'closed' and workload not in ('bert', 'dlrm-v2') and not is_repeat
            group by round, submitter, system, workload, scenario
        )
    """
    assert select(bundled, most) == [(1,)]


def test_the_backtests_meet_their_targets(bundled):
    marks = "select median_error, p90_error, coverage from inference_backtest where round = 'all'"
    new, seen = select(bundled, f"{marks} and scope = 'llm_server' order by situation")
    assert (seen[0] <= 0.06, seen[1] <= 0.22, seen[2] >= 0.85) == (True, True, True)
    assert (new[0] <= 0.14, new[1] <= 0.45, new[2] >= 0.85) == (True, True, True)
    curves = "select method, median_error from serving_backtest where base_model = 'all'"
    errors = dict(select(bundled, curves))
    assert errors["same_setup"] < errors["physical"] <= 0.2 < errors["bandwidth_bound"]
