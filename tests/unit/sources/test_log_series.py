"""Series of metrics: in event files that tensorboardX writes, and as trackers give them."""

import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboardX import SummaryWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.proto.tensor_pb2 import TensorProto
from tensorboardX.summary import hparams

from tests.inhouse import read
from tests.training_logs import H100, TIMES, timed
from trainrank.sources.logs.event_file import Record, summary_of
from trainrank.sources.logs.series import fields_of_series, wanted_series
from trainrank.sources.runs.tracked import Point

SINCE = 1_750_000_000
EIGHT = ["accelerator=8xH100"]


def series_of(times=TIMES, every=1, **values):
    """Points for each name, whose value is a number or follows from the step's time."""
    steps = list(timed(times, SINCE, first=every, every=every))
    return {
        name: [Point(n, end, value(s) if callable(value) else value) for n, s, end in steps]
        for name, value in values.items()
    }


def write_events(folder, series, texts=(), settings=None, as_tensor=None):
    with SummaryWriter(str(folder)) as writer:
        for tag, text in dict(texts).items():
            writer.add_text(tag, str(text))
        for summary in hparams(settings, {"hp_metric": -1}) if settings else ():
            writer.file_writer.add_summary(summary)
        for point, tag in sorted((p, tag) for tag, points in series.items() for p in points):
            if as_tensor:
                summary = Summary(value=[Summary.Value(tag=tag, tensor=as_tensor(point.value))])
                writer.file_writer.add_summary(summary, point.step, point.time_s)
            else:
                writer.add_scalar(tag, point.value, point.step, point.time_s)
    return next(folder.iterdir())


def seconds(step_s):
    return step_s


def megatron_series():
    return series_of(**{"iteration-time": seconds, "lm loss": 2.5, "batch-size": 64})


# Each is at 32,000 tokens a second, on 8 accelerators.
PRODUCED = {
    "torchtitan": (
        {"throughput(tps)": lambda s: 8000 / s, "loss_metrics/global_avg_loss": 2.5, "mfu(%)": 9},
        {"parallelism.data_parallel_shard_degree": 8, "training.local_batch_size": 8}
        | {"validation.seq_len": 9, "training.seq_len": 1000, "training.global_batch_size": -1},
    ),
    "megatron-lm": (
        {"lm loss": 2.5, "batch-size": 64, "world-size": 8, "lm loss vs samples": 7},
        {"params.seq_length": "1000"},
    ),
    "nemo": (
        {"train_step_timing in s": seconds, "reduced_train_loss": 2.5},
        {"cfg/global_batch_size": 64, "cfg/encoder_seq_length": 1000, "trainer.devices": 8}
        | {"trainer.num_nodes": 1},
    ),
    "maxtext": (
        {"perf/step_time_seconds": seconds, "learning/loss": 2.5}
        | {"perf/per_device_tokens_per_sec": lambda s: 8000 / s},
        {"global_batch_size_to_train_on": 64, "per_device_batch_size": 8.0},
    ),
    "nanotron": (
        {"time_per_iteration_ms": lambda s: 1000 * s, "lm_loss": 2.5, "global_batch_size": 64_000}
        | {"tokens_per_sec": lambda s: 64_000 / s},
        {"parallelism.dp": 4, "parallelism.tp": 2, "parallelism.pp": 1},
    ),
    None: (
        {"train/step_time_ms": lambda s: 1000 * s, "train/loss": 2.5, "eval/loss": 9},
        {"world_size": 8, "global_batch_size": 64, "seq_len": 1000},
    ),
}


@pytest.mark.parametrize("framework", PRODUCED)
def test_a_trackers_series_give_the_planted_figures(framework):
    values, settings = PRODUCED[framework]
    series = series_of(**values)
    found = fields_of_series({name: series[name] for name in wanted_series(series)}, settings)
    names = ("tokens_per_second", "step_time_s", "accelerator_count", "final_loss")
    assert [found[name] for name in names] == pytest.approx([32_000, 2, 8, 2.5])
    assert (found.get("framework"), found.keys() & {"mfu", "startup_s"}) == (framework, set())


def test_only_series_that_tell_something_are_wanted():
    assert wanted_series(["accuracy", "loss", "step_time", "eval/samples_per_second"]) == []
    assert wanted_series(["throughput_tps_", "grad_norm", "mfu___"]) == ["throughput_tps_"]
    assert fields_of_series(series_of(times=[9], tokens_per_second=5), {}) == {}


def test_wandbs_own_steps_give_way_to_the_optimizers():
    series = series_of(train_loss=2.5)
    series["trainer/global_step"] = [p._replace(value=p.step * 50) for p in series["train_loss"]]
    found = fields_of_series(series, {"batch_size": 4, "accelerator": "gpu"})
    assert (found["step_time_s"], found["micro_batch_size"]) == (2 / 50, 4)
    assert found.keys().isdisjoint(["global_batch_size", "accelerator"])


def test_an_unknown_scripts_steps_and_batch_size_may_mean_anything():
    found = fields_of_series(series_of(every=4096, tokens_per_second=50), {"batch_size": 4})
    assert found["tokens_per_second"] == 50
    assert found.keys().isdisjoint(["step_time_s", "global_batch_size"])


def test_values_that_are_all_at_step_0_are_taken_in_their_order():
    points = [Point(0, SINCE, rate) for rate in (1, 2, 50, 60, 70)]
    assert fields_of_series({"tokens/s": points}, {})["tokens_per_second"] == 60


@pytest.mark.parametrize(
    "as_tensor",
    [
        None,
        lambda value: TensorProto(dtype="DT_FLOAT", tensor_content=struct.pack("<f", value)),
        lambda value: TensorProto(dtype="DT_DOUBLE", double_val=[value]),
        lambda value: (
            TensorProto(dtype="DT_INT64", int64_val=[value])
            if isinstance(value, int)
            else TensorProto(dtype="DT_FLOAT", float_val=[value])
        ),
    ],
)
def test_an_event_file_gives_its_scalars_and_texts(tmp_path, as_tensor):
    texts = {"seq_length": 1000, "world_size": 8, "bf16": True, "wandb_api_key": "hunter2"}
    write_events(tmp_path / "tb", megatron_series(), texts, as_tensor=as_tensor)
    (run,), problems = read(tmp_path / "tb", H100)
    names = ("tokens_per_second", "timed_steps", "accelerator_count", "precision", "final_loss")
    assert ([run[name] for name in names], problems) == ([32_000, 8, 8, "bf16", 2.5], [])
    assert "hunter2" not in str(run)


def test_lightnings_hparams_and_clock_need_only_the_global_batch(tmp_path):
    series = series_of(every=50, train_loss_step=2.5, hp_metric=-1)
    settings = {"model_name": "toy", "batch_size": 8, "precision": "bf16", "compiled": True}
    file = write_events(tmp_path / "tb", series, settings=settings)
    assert "--set global_batch_size=N" in read(file, EIGHT)[1][0]
    (run,), _ = read(file, [*EIGHT, "global_batch_size=64"])
    assert (run["workload"], run["micro_batch_size"]) == ("toy", 8)
    assert run["samples_per_second"] == pytest.approx(32)


@pytest.mark.parametrize("names", [("data/size", "size"), ("size", "data/size")])
def test_hparams_keep_the_order_of_their_file(names):
    # Joined messages are merged, which is the one way to write a map in a chosen order.
    first, second = (hparams({name: 1}, {})[1].value[0] for name in names)
    first.metadata.plugin_data.content += second.metadata.plugin_data.content
    event = Event(summary=Summary(value=[first]))
    (settings,) = summary_of(Record(event.SerializeToString(), b"")).values.values()
    assert tuple(settings) == names


def test_the_trainers_mean_rate_gives_only_its_batch(tmp_path):
    series = series_of(every=10, **{"train/loss": 2.5, "train/epoch": 1, "train/learning_rate": 1})
    for name, rate in (("samples", 13.061), ("steps", 0.204)):
        series[f"train/train_{name}_per_second"] = [Point(100, SINCE + 490, rate)]
    arguments = {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 2}
    texts = {"args": json.dumps(arguments), "model_config": json.dumps({"model_type": "gpt2"})}
    (run,), _ = read(write_events(tmp_path / "tb", series, texts), H100)
    assert (run["workload"], run["accelerator_count"]) == ("gpt2", 8)
    assert run["samples_per_second"] == pytest.approx(32)


def test_a_cut_event_file_is_read_to_its_end_and_a_damaged_one_to_the_damage(tmp_path):
    file = write_events(tmp_path / "tb", megatron_series())
    data = file.read_bytes()
    file.write_bytes(data[:-7])
    (run,), problems = read(file, EIGHT)
    assert (run["step_time_s"], problems) == (2, [])
    place = data.rindex(struct.pack("<f", 2))
    file.write_bytes(data[:place] + struct.pack("<f", 9) + data[place + 4 :])
    (run,), (problem,) = read(file, EIGHT)
    assert (run["timed_steps"], "is damaged near byte" in problem) == (7, True)


def test_an_event_file_without_a_speed_names_its_scalars(tmp_path):
    runs, (problem,) = read(write_events(tmp_path / "tb", series_of(accuracy=1)), EIGHT)
    assert (runs, "none of its scalars is known as a speed: accuracy" in problem) == ([], True)


@given(st.binary(max_size=60))
def test_any_bytes_are_an_event_or_none(data):
    summary = summary_of(Record(b"\x2a" + bytes([len(data)]) + data, b""))
    assert summary is None or summary.step == 0
