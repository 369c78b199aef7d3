"""Night after night, from a git server."""

import html
import shutil
from collections import Counter

import pytest

from tests.commands import ask, details_of, text_of
from tests.inference import InferenceRound
from tests.processes import manifest, newest_artifacts, select, trainrank
from tests.remotes import commit
from tests.rounds import small_round
from trainrank.errors import GateError


def test_a_new_round_appears_and_is_amended(prefect_api, git_server, home, source, small_bundle):
    commit(small_round(source, "5.1"))
    trainrank("run", prelude=small_bundle)
    assert select(home, "select distinct origin from rounds") == [("bundle",)]

    made = small_round(source, "6.1")
    made.add("novel", 7, "future_llm", accelerator_model_name="Acme Zeta")
    first = commit(made)
    assert (
        'accelerator "Acme Zeta" is not in the catalog'
        in trainrank("run", prelude=small_bundle).stderr
    )
    assert "Acme Zeta" in trainrank("rank", "future_llm").stdout
    assert select(home, "select round, revision from rounds where origin = 'git'") == [
        ("6.1", f"git:{first}")
    ]

    made.add("novel", 6, "future_llm", accelerator_model_name="Acme Zeta")
    shutil.rmtree(made.path / "Acme/results/n4")
    rewritten = commit(made, rewrite=True)
    assert "0 added, 1 amended, 1 withdrawn" in trainrank("run", prelude=small_bundle).stderr
    assert select(home, "select revision, result_count from rounds where round = '6.1'") == [
        (f"git:{rewritten}", 4)
    ]


def test_an_outage_is_reported_everywhere(pipeline, prefect_api, git_server, home, source):
    commit(small_round(source, "6.1"))
    pipeline()
    for fault, reason in {
        500: "error: 500",
        401: "refuses access",
        404: "shows no round",
        "hang": "no answer within 0.5 s",
    }.items():
        git_server.fault = lambda path, fault=fault: fault
        waiting = {"TRAINRANK_SOURCE_TIMEOUT_S": "0.5"} if fault == "hang" else {}
        assert reason in trainrank("run", **waiting).stderr
        assert select(home, "select count(*) from results") == [(4,)]
        assert "unreachable" in manifest(home)["source_problems"][0]
        assert reason in html.unescape(newest_artifacts(prefect_api)["what-changed"])
        assert reason in text_of("status")
    git_server.fault = lambda path: None
    pipeline()
    assert manifest(home)["source_problems"] == []


def test_transient_failures_are_retried(pipeline, git_server, home, source):
    commit(small_round(source, "6.1"))
    seen = Counter()

    def flaky(path):
        seen[path] += 1
        # The first two looks fail, and then the first download.
        return 503 if "v6.1/info/refs" in path and seen[path] in {1, 2, 5} else None

    git_server.fault = flaky
    pipeline()
    assert max(seen.values()) > 5
    assert manifest(home)["source_problems"] == []


def test_a_backfill_downloads_a_bundled_round(pipeline, git_server, home, source, small_bundle):
    commit(small_round(source, "4.0"))
    pipeline(rounds=["4.0"])
    assert select(home, "select round, result_count from rounds where origin = 'git'") == [
        ("4.0", 4)
    ]


def test_offline_sends_nothing_and_credentials_are_never_kept(
    pipeline, git_server, home, source, monkeypatch, caplog
):
    monkeypatch.setenv("TRAINRANK_MLPERF_SOURCE", git_server.url.replace("//", "//user:s3cret@"))
    commit(small_round(source, "6.1"))
    git_server.fault = lambda path: 500 if "v6.0" in path else None
    pipeline()
    git_server.requests.clear()
    pipeline(offline=True)
    assert git_server.requests == []
    assert "Round 6.0 is unreachable" in caplog.text
    assert "s3cret" not in caplog.text
    assert not [f for f in home.root.rglob("*") if f.is_file() and b"s3cret" in f.read_bytes()]


def test_an_inference_round_appears_after_one_night_and_is_withdrawn_apart(pipeline, home, source):
    commit(small_round(source, "6.1"))
    pipeline()
    made = InferenceRound(source, "6.1")
    for number in range(6):
        made.add(f"n{number}", 32_000 + number, accelerator_model_name="Acme Zeta")
    tip = commit(made)
    pipeline()
    assert "of inference, 6 added" in text_of("status")
    assert f"inference-6.1 git 6 0 git:{tip[:9]}" in details_of("status")
    assert "16 × Acme Zeta" in text_of("size", "llama2-70b", "--load", 200)
    assert select(home, "select suite, round, result_count from rounds") == [("training", "6.1", 4)]

    made.add("n0", 32_000 * 292, accelerator_model_name="Acme Zeta")
    commit(made)
    with pytest.raises(GateError, match="inference_speeds_are_plausible"):
        pipeline()
    ask("withdraw", "--round", "inference-6.1")
    pipeline()
    counts = "select (select count(*) from results), count(*) from inference_results"
    assert select(home, counts) == [(4, 0)]
    pipeline(rounds=["inference-6.1"])
    assert select(home, counts) == [(4, 6)]
