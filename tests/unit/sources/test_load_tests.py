import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import answer, ask, text_of
from tests.inference import vllm_result
from tests.inhouse import write
from trainrank.errors import BadFileError
from trainrank.parsing.entry import Entry
from trainrank.parsing.options import parse_options
from trainrank.sources.load_tests import tools
from trainrank.sources.runs.entry_reader import read_entry
from trainrank.sources.runs.inbox import withdraw

ON = ["accelerator=H100", "accelerator_count=1"]
SET = ["--set", ON[0], "--set", ON[1]]
FIGURES = {"input_tokens": 1000, "output_tokens": 200, "throughput": 700, "request_count": 100}
FIGURES |= {"ttft_ms": 100, "tpot_ms": 20, "p99_tpot_ms": 40}
CONSOLE = """100%|██████| 100/100
============ Serving Benchmark Result ============
Successful requests:                     100
Total input tokens:                      100000
Total generated tokens:                  20000
Output token throughput (tok/s):         700.00
Peak output token throughput (tok/s):    999.00
Total Token throughput (tok/s):          4200.00
Mean TTFT (ms):                          100.00
Mean TPOT (ms):                          20.00
P99 TPOT (ms):                           40.00
Mean ITL (ms):                           999.00
"""
IN_SECONDS = {k: v for k, v in vllm_result().items() if not k.endswith("_ms")}
IN_SECONDS |= {"median_ttft": 0.1, "median_tpot": 0.02, "p99_tpot": 0.04}
AIPERF = {
    **{"request_throughput": {"avg": 3.5}, "output_token_throughput": {"avg": 700}},
    **{"input_sequence_length": {"avg": 1000}, "output_sequence_length": {"avg": 200}},
    **{"request_count": {"avg": 100}, "time_to_first_token": {"unit": "sec", "avg": 0.1}},
    "inter_token_latency": {"unit": "ms", "avg": 20, "p99": 40},
}
MEANS = {"prompt_token_count": 1000, "output_token_count": 200, "output_tokens_per_second": 700}
MEANS |= {"time_to_first_token_ms": 100, "inter_token_latency_ms": 20}
MEANS |= {"time_per_output_token_ms": 999}
METRICS = {k: {"successful": {"mean": v, "percentiles": {"p99": 40}}} for k, v in MEANS.items()}
METRICS |= {"request_totals": {"successful": 100, "errored": 0}}
GUIDELLM = {"benchmarks": [{"config": {"strategy": {}}, "metrics": METRICS}]}
KEYS = st.sampled_from([*vllm_result(), *AIPERF, *METRICS, "benchmarks", "metrics", "avg", "unit"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=6),
)


def read(path, values):
    return read_entry(Entry(path), parse_options(values, []))


def saved(path, content):
    return write(path, content if isinstance(content, str | bytes) else json.dumps(content))


@pytest.mark.parametrize(
    "content",
    [
        *(vllm_result(), IN_SECONDS, AIPERF, GUIDELLM, CONSOLE),
        CONSOLE.replace("\n", "\r\n").encode("utf-16"),
        CONSOLE.replace("\n", "\r").replace(" ", "\xa0"),
        f"```json\n{json.dumps({k: str(v) for k, v in vllm_result().items()})}\n```",
    ],
    ids=["vllm", "inferencex", "aiperf", "guidellm", "console", "powershell", "pasted", "quoted"],
)
def test_every_tool_gives_the_same_figures(tmp_path, content):
    contents = read(saved(tmp_path / "result", content), [*ON, "base_model=8B"])
    (row,) = contents.load_tests
    assert ({name: row[name] for name in FIGURES}, contents.rejections) == (FIGURES, [])


@given(JSON, st.sampled_from([tools.VLLM, tools.AIPERF, tools.GUIDELLM, tools.INFERENCE_PERF]))
def test_any_json_is_read_or_refused(document, tool):
    with suppress(BadFileError):
        assert all("tpot_ms" in row for row in tools.read_tests(json.dumps(document), tool))


@pytest.mark.parametrize(
    ("model_id", "model", "precision"),
    [
        ("nvidia/Llama-3.3-70B-Instruct-FP8", "Llama-3.3-70B-Instruct", "fp8"),
        ("/srv/models/Qwen3-32B-AWQ/", "Qwen3-32B", "int4"),
        ("openai/gpt-oss-120b", "gpt-oss-120b", "fp4"),
        ("DeepSeek-R1-Distill-Llama-8B", "DeepSeek-R1-Distill-Llama-8B", "bf16"),
    ],
)
def test_a_name_tells_the_model_and_its_precision(tmp_path, model_id, model, precision):
    (row,) = read(saved(tmp_path / "a.json", vllm_result(model_id=model_id)), ON).load_tests
    assert (row["stated_model"], row["precision"]) == (model, precision)


@pytest.mark.parametrize(
    ("content", "values", "reason"),
    [
        (vllm_result(), [], "--set accelerator=H100 --set accelerator_count=8"),
        (CONSOLE, ON, "--set base_model="),
        (vllm_result(), [ON[0], "accelerator_count=16"], "--set tensor_parallel="),
        (vllm_result(), [ON[0], "accelerator_count=6", "tensor_parallel=4"], "does not divide"),
        (vllm_result(mean_tpot_ms=None), ON, "tpot_ms is missing"),
        (json.dumps(vllm_result())[:-9], ON, "not valid JSON"),
    ],
)
def test_a_test_that_cannot_be_used_says_why(tmp_path, content, values, reason):
    contents = read(saved(tmp_path / "a.json", content), values)
    assert (contents.load_tests, reason in contents.rejections[0].reason) == ([], True)


def test_one_bad_test_of_a_file_leaves_the_others_and_side_files_are_not_read(tmp_path):
    appended = [vllm_result(), vllm_result(completed=0), vllm_result(900, completed=90)]
    saved(tmp_path / "out/all.json", "\n".join(map(json.dumps, appended)))
    for name in ("all.csv", "profile_export.jsonl", "inputs.json"):
        saved(tmp_path / "out" / name, {"metadata": 1})
    contents = read(tmp_path / "out", ON)
    assert [(row["place"], row["failed_count"]) for row in contents.load_tests] == [(1, 0), (3, 10)]
    assert {(r.path, r.reason[:7]) for r in contents.rejections} == {("out/all.json", "test 2:")}


def test_check_shows_a_test_and_says_if_it_cannot_correct_anything(home, tmp_path):
    file = saved(tmp_path / "a.json", vllm_result(model_id="acme/secret-1"))
    assert answer("check", file, *SET)[0]["concurrency"] == 14
    said = text_of("check", file, *SET)
    assert "Read 1 load test." in said
    assert '"secret-1" is not in the catalog' in said
    assert "in bf16 does not fit 1 × H100" in text_of(
        "check", file, *SET, "--set", "base_model=70B"
    )


def test_tests_outlast_a_broken_or_removed_file_until_they_are_withdrawn(home, tmp_path, tables):
    def stored():
        return list(tables()["load_tests"].throughput)

    assert ask("add", saved(tmp_path / "a.json", vllm_result()), *SET).exit_code == 0
    assert stored() == [700]
    saved(home.inbox / "a.json", vllm_result(800))
    assert stored() == [800]
    saved(home.inbox / "a.json", json.dumps(vllm_result(900))[:-9])
    assert stored() == [800]
    (home.inbox / "a.json").unlink()
    assert stored() == [800]
    withdraw(home, "a.json")
    assert stored() == []


def test_the_count_may_stand_in_the_accelerators_name(tmp_path):
    file = saved(tmp_path / "result", vllm_result())
    apart = read(file, ["accelerator=H100", "accelerator_count=2"]).load_tests
    assert read(file, ["accelerator=2xH100"]).load_tests == apart != []
