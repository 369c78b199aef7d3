"""An implausible run is shown and left out, and no unverified run rewrites a benchmark."""

import json

import pytest

from tests.commands import add_unseen, answer, ask, screen_of
from tests.inhouse import FAULTS, write
from tests.modelled import Derived
from tests.rounds import small_round
from tests.telemetry import query_gpu_log
from trainrank.models.declaration import Model, registered_models
from trainrank.warehouse.store import scratch_store

OURS = "run,model,gpu,tokens/s\n" + "".join(f"r{n},w,8xH100,{48_000 + n}\n" for n in range(3))


def test_check_holds_a_benchmarks_runs_against_the_bundle(home, monkeypatch):
    monkeypatch.setenv("TRAINRANK_BUNDLED", "true")
    names = ("smoke_test_leads_benchmark", "benchmark_0.001_minutes", "spec_one_row_blocks_run")
    checked = ask("check", *(FAULTS / f"pipeline/{name}.csv" for name in names), "--format", "json")
    runs = json.loads(checked.stdout)
    assert {r["run_id"]: r["result_id"] for r in runs if r["implausible"]} == dict.fromkeys(
        ["smoke-test", "n1", "n3"]
    )
    assert "smoke_test_leads_benchmark.csv, line 2: implausible: its 0.2 minutes" in checked.stderr
    assert "memory_gb is 1e+39" in checked.stderr


def test_it_is_shown_and_ranks_only_once_confirmed(home, publish, tmp_path):
    write(home.inbox / "ours.csv", OURS)
    publish()
    odd = write(tmp_path / "odd.csv", "run,model,gpu,tokens/s,tp\nodd,w,1xH100,48000,1\n")
    assert "8 times faster than any of 3 other runs" in answer("add", odd)[0]["implausible"]
    publish()
    assert [row["accelerator_count"] for row in answer("rank", "w")] == [8]
    assert "inbox/odd.csv, line 2: per accelerator" in screen_of("rank", "w")
    assert answer("query", "select is_scored, result_id from runs where run_id = 'odd'") == [
        {"is_scored": False, "result_id": None}
    ]
    assert answer("query", "from parallel_layouts") == []
    add_unseen(odd, set="confirmed=true")
    publish()
    assert [row["accelerator_count"] for row in answer("rank", "w")] == [1, 8]
    assert answer("query", "from warnings where kind = 'implausible_runs'") == []


def test_a_confirmed_run_leaves_a_benchmarks_front_clusters_and_importance(home, source, tables):
    def public_figures():
        derived = tables()
        ranked = derived["ranked_configurations"].sort_values(["objective", "result_id"])
        own = ["result_id", "is_pareto", "cluster", "score_low"]
        whole = (derived[name] for name in ("clusters", "ranked_clusters", "feature_importance"))
        figures = [table.to_csv(index=False) for table in (ranked[ranked.is_verified][own], *whole)]
        return figures, ranked[~ranked.is_verified]

    small_round(source, results=12)
    before, _ = public_figures()
    run = "model,gpu,minutes,is_benchmark,confirmed\nllama31_405b,8xH100,0.1,true,true\n"
    write(home.inbox / "ours.csv", run)
    after, ours = public_figures()
    assert after == before
    assert (set(ours["rank"]), ours.is_pareto.all(), ours.cluster.notna().all()) == (
        {1},
        True,
        True,
    )


@pytest.mark.parametrize("name", ["health", "prediction", "ranking", "regression", "scaling"])
def test_a_model_that_fails_on_one_workload_loses_only_its_rows(home, source, monkeypatch, name):
    original = Model.run

    def failing_on_bad(model, *inputs, **settings):
        if model.name == name and any(
            "workload" in t and (t.workload == "bad").any() for t in inputs
        ):
            raise ValueError("too large")
        return original(model, *inputs, **settings)

    monkeypatch.setattr(Model, "run", failing_on_bad)
    small_round(source)
    rows = (f"{w}{n},{w},{n}xT4,{n},{100 * n}\n" for w in ("bad", "good") for n in (1, 2, 4))
    write(home.inbox / "ours.csv", "run,model,gpu,tp,tokens/s\n" + "".join(rows))
    write(home.inbox / "gpus.csv", query_gpu_log([0.06], seconds=30))
    write(home.inbox / "gpus.csv.options.toml", '[set]\nrun_id = "bad1"\n')
    (model,) = (model for model in registered_models() if model.name == name)
    with scratch_store() as store:
        derived = Derived(home, store)
        outputs = [derived[schema.name] for schema in model.outputs]
        failed = derived["warnings"].query("kind == 'model_failed'")
    assert list(failed.workload) == ["bad"]
    assert all("ValueError: too large" in warning for warning in failed.warning)
    assert all("bad" not in set(table.get("workload", ())) for table in outputs)
    if name == "ranking":
        assert set(outputs[-1].workload) == {"good", "llama31_405b"}


def test_a_model_that_fails_on_everything_fails_the_run(home, tables, monkeypatch):
    write(home.inbox / "ours.csv", "model,gpu,minutes\na,1xT4,1\nb,1xT4,1\nc,1xT4,1\n")
    monkeypatch.setattr("trainrank.models.ranking.model.feature_importance", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tables()["feature_importance"]


# Each file has sound runs, and then one named "misread".
PLANTED = {
    "a count for a rate": "tokens/s\nmisread,w,8xH100,2e10",
    "a count for a rate, among others": "tokens/s\n"
    + "r,w,8xH100,48000\n" * 3
    + "misread,w,8xH100,9e6",
    "one GPU's rate for all": "samples/s,minutes,steps,gbs\nmisread,w,8xH100,4,33,1000,64",
    "one GPU's tokens for all": "samples/s,tokens/s,seq_len\nmisread,w,8xH100,32,8192,2048",
    "one GPU for all": "minutes\nmisread,llama2_70b_lora,1xH100 SXM 80GB,28",
    "one GPU for a layout of eight": "tokens/s,tp,pp\nmisread,w,1xH100,48000,4,2",
    "a node's power for one GPU's": "minutes,power\nmisread,w,8xH100,10,5200",
    "seconds for minutes": "minutes\nmisread,llama2_70b_lora,8xH100,1680",
    "seconds, by its steps": "samples/s,minutes,steps,gbs\nmisread,w,8xH100,32,2000,1000,64",
    "kWh for kJ": "minutes,energy_kj\nmisread,w,8xH100 SXM 80GB,60,5",
    "a smoke test": "minutes\n" + "r,w,8xH100,600\n" * 3 + "misread,w,8xH100,2",
    "MFU against another chip's peak": "tokens/s,mfu\nmisread,w,8xH100,48000,140%",
}


def test_a_dozen_planted_misreadings(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TRAINRANK_BUNDLED", "true")
    files = [
        write(tmp_path / name, f"run,model,gpu,{rows}\n".replace(",w,", f",w{number},"))
        for number, (name, rows) in enumerate(PLANTED.items())
    ]
    doubted = [(r["file"], r["stated_run_id"]) for r in answer("check", *files) if r["implausible"]]
    assert sorted(doubted) == sorted((name, "misread") for name in PLANTED)
