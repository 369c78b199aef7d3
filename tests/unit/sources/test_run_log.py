import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rounds import START_MS, event, run_log
from trainrank.errors import BadFileError
from trainrank.sources.mlperf.events import EventLog
from trainrank.sources.mlperf.run_log import read_run

CLEAN = run_log(2)


def read(text):
    return read_run(EventLog(text if isinstance(text, bytes) else text.encode()))


def test_reads_times_progress_and_batch():
    run = read(CLEAN)
    assert (run["status"], run["stop_ms"] - run["start_ms"]) == ("success", 120_000)
    assert (run["samples_count"], run["final_quality"], run["global_batch_size"]) == (3072, 0.9, 8)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.rstrip().encode(),
        CLEAN.replace('": ', '":').encode(),
        CLEAN.replace(":::MLLOG", " 12: \xff :::MLLOG {cut off :::MLLOG").encode("latin-1"),
        CLEAN.replace("}\n", "} 3: another rank's words\n").encode(),
    ],
)
def test_the_way_a_log_is_saved_makes_no_difference(saved):
    assert read(saved) == read(CLEAN)


@given(
    st.lists(
        st.binary().filter(lambda noise: not noise.startswith((b"\xff\xfe", b"\xfe\xff"))),
        min_size=7,
        max_size=7,
    )
)
def test_noise_between_events_makes_no_difference(noises):
    lines = CLEAN.encode().splitlines(keepends=True)
    noisy = b"".join(noise + line for noise, line in zip(noises, lines, strict=True))
    assert read(noisy) == read(CLEAN)


@given(st.integers(0, len(CLEAN) - 2))
def test_a_log_that_is_cut_short_never_succeeds(length):
    try:
        status = read(CLEAN[:length])["status"]
    except BadFileError:
        status = "unfinished"
    assert status == "unfinished"


def test_the_first_start_and_stop_count():
    later = event("run_start", START_MS + 5) + event("run_stop", START_MS + 999_999, status="abort")
    assert read(CLEAN + later) == read(CLEAN)


def test_a_key_that_is_only_mentioned_is_no_event():
    mentions = 'print("run_stop")\n' + event("note", value="run_stop")
    assert read(mentions + CLEAN) == read(CLEAN)


def test_times_may_be_in_seconds():
    log = ':::MLLOG {"key": "run_start", "time_s": 1.5}\n:::MLLOG {"key": "run_stop", "time_s": 4}'
    run = read(log)
    assert (run["start_ms"], run["stop_ms"], run["status"]) == (1500, 4000, "failed")


def test_training_after_the_stop_does_not_count():
    after = event("eval_accuracy", START_MS + 200_000, 0.8, samples_count=9999)
    assert read(CLEAN + after)["samples_count"] == 3072


def test_evaluation_may_take_place_offline():
    log = event("run_start") + event("run_stop", START_MS + 10, status="success")
    run = read(log + event("eval_accuracy", START_MS + 10**6, 0.16, step_num=5, metric="CLIP"))
    assert (run["step_num"], run["quality_metric"]) == (5, "CLIP")


def test_of_several_metrics_one_is_kept_with_its_name():
    run = read(event("run_start") + event("eval_accuracy", value={"SEGM": 0.34, "BBOX": 0.38}))
    assert (run["quality_metric"], run["final_quality"]) == ("BBOX", 0.38)


def test_a_garbled_last_evaluation_leaves_samples_unknown_and_names_its_line():
    log = EventLog(CLEAN.replace('"samples_count": 3072}}', '"samples_cou').encode())
    assert "samples_count" not in read_run(log)
    assert log.garbled == {"eval_accuracy": 6}


def test_printed_parallel_degrees():
    printed = (
        " 0: virtual_pipeline_model_parallel_size: 7\n 0: tensor_model_parallel_size: 4\n"
        "Config(pipeline_model_parallel_size=8, expert_tensor_parallel_size=3,\n"
        '{"context_parallel_size": 2}\n'
    )
    degrees = {k: v for k, v in read(printed + CLEAN).items() if k.endswith("_parallel")}
    assert degrees == {"tensor_parallel": 4, "pipeline_parallel": 8, "context_parallel": 2}


def test_logged_settings_of_round_6_1_outrank_printed_ones():
    logged = event("tensor_parallelism", value=2) + event("expert_parallelism", value=16)
    logged += event("lowest_numerical_precision_in_linear", value="nvfp4")
    run = read("tensor_model_parallel_size: 4\n" + logged + CLEAN)
    assert (run["tensor_parallel"], run["expert_parallel"], run["precision"]) == (2, 16, "nvfp4")


@given(st.text("ab", max_size=200), st.text("ab", min_size=1, max_size=4))
def test_positions_are_those_of_a_plain_search(text, needle):
    log = EventLog(text.encode())
    every = [place for place in range(len(text)) if text.startswith(needle, place)]
    assert list(log.positions(needle.encode())) == every
    apart, end = [], len(text)
    while (end := text.rfind(needle, 0, end)) >= 0:
        apart.append(end)
    assert list(log.positions(needle.encode(), backwards=True)) == apart
