"""Long logs, and logs in Parquet, JSON and Prometheus's formats, against the same log as CSV."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.telemetry import read_log, remarks_of, simulate, values_of
from trainrank.errors import BadFileError
from trainrank.sources.telemetry import blocks, gathering, record_logs, records

START = 1_750_000_000
NAMES = [
    f"DCGM_FI_DEV_{name}"
    for name in ("GPU_TEMP", "POWER_USAGE", "GPU_UTIL", "SM_CLOCK", "CLOCKS_EVENT_REASONS")
]
WIDE = pd.DataFrame(
    [
        (START + second, "a", gpu, *readings)
        for second, gpus in enumerate(simulate([0.06, 0.12], 100))
        for gpu, readings in enumerate(gpus)
    ],
    columns=["time", "host", "gpu", *NAMES],
).round(2)
LONG = WIDE.melt(["time", "host", "gpu"], var_name="metric")
FIGURES = ("gpu", "sample_count", "energy_kj", "mean_temp_c", "busy_power_w", "busy_clock_mhz")
FIGURES += ("idle_share", "power_capped_share", "duration_s")


def figures(log):
    assert log.problems == []
    return np.array(sorted(values_of(log, *FIGURES)), dtype=float)


def as_csv(frame):
    return frame.to_csv(index=False)


def with_dates(frame):
    return frame.assign(time=pd.to_datetime(frame.time, unit="s", utc=True))


def as_json_lines(frame):
    return frame.to_json(orient="records", lines=True)


def series_of(frame):
    for (metric, gpu), rows in frame.groupby(["metric", "gpu"]):
        labels = {"__name__": metric, "gpu": str(gpu), "instance": "a:9400"}
        yield labels, rows.time.tolist(), rows.value.tolist()


def as_range_query(frame):
    result = [
        {"metric": labels, "values": [[t, str(v)] for t, v in zip(times, readings, strict=True)]}
        for labels, times, readings in series_of(frame)
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


def as_struct(frame):
    table = pyarrow.Table.from_pandas(frame.drop(columns=["gpu", "host"]))
    labels = pyarrow.array(frame[["gpu", "host"]].to_dict("records"))
    pyarrow.parquet.write_table(table.append_column("labels", labels), file := io.BytesIO())
    return file.getvalue()


EXPECTED = figures(read_log(as_csv(WIDE)))
WRITERS = {
    "CSV": as_csv,
    "Parquet": lambda frame: frame.to_parquet(),
    "Parquet with dates": lambda frame: with_dates(frame).astype({"host": "category"}).to_parquet(),
    "Parquet with a struct": as_struct,
    "JSON Lines": as_json_lines,
    "JSON Lines in UTF-16": lambda frame: as_json_lines(frame).encode("utf-16"),
    "indented JSON": lambda f: with_dates(f).to_json(orient="records", indent=2, date_format="iso"),
    "pasted JSON": lambda frame: (
        "```json\n// GPU log\n" + frame.to_json(orient="records") + "\n```"
    ),
    "JSON by columns": lambda frame: frame.to_json(),
    "JSON by index": lambda frame: frame.to_json(orient="index"),
    "JSON of lists": lambda frame: json.dumps(frame.to_dict("list")),
    "split JSON": lambda frame: frame.to_json(orient="split"),
    "JSON in an object": lambda frame: json.dumps({"samples": frame.to_dict("records")}),
}


@pytest.mark.parametrize("frame", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_format_gives_the_same_figures(monkeypatch, writer, frame):
    monkeypatch.setattr(records, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(record_logs, "_BLOCK_RECORDS", 90)
    monkeypatch.setattr(record_logs, "_BLOCK_ROWS", 90)
    log = read_log(WRITERS[writer](frame))
    assert (figures(log), remarks_of(log)) == (pytest.approx(EXPECTED), "")


@pytest.mark.parametrize(
    "content",
    [
        as_range_query(LONG),
        [
            json.dumps(
                {"metric": labels, "values": readings, "timestamps": [1000 * t for t in times]}
            )
            for labels, times, readings in series_of(LONG)
        ],
        [f'{r.metric}{{gpu="{r.gpu}",pod="a b"}} {r.value} {r.time}000' for r in LONG.itertuples()],
    ],
    ids=["range query", "VictoriaMetrics", "scrapes"],
)
def test_a_metric_stores_own_formats(content):
    assert figures(read_log(content)) == pytest.approx(EXPECTED)


@pytest.mark.slow
@given(
    st.integers(0, 2**31),
    st.permutations(list(LONG.columns)),
    st.sampled_from(["metric", "__name__", "_field", "series"]),
    st.sampled_from([4000, 2**20]),
)
def test_long_is_wide_in_any_order_of_rows_and_columns(seed, columns, heading, block_bytes):
    frame = LONG.sample(frac=1, random_state=seed)[columns].rename(columns={"metric": heading})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_BYTES", block_bytes)
        assert figures(read_log(as_csv(frame))) == pytest.approx(EXPECTED)


def test_metrics_that_are_stamped_apart_join_their_scrape():
    delays = LONG.metric.map({name: place / 10 for place, name in enumerate(NAMES)})
    assert figures(read_log(as_csv(LONG.assign(time=LONG.time + delays)))) == pytest.approx(
        EXPECTED
    )


def test_power_may_be_sampled_less_often_than_the_rest():
    lines = [f"{START + t},0,temp,60" for t in range(301)]
    lines += [f"{START + t},0,power,300" for t in range(0, 301, 30)]
    log = read_log(["time,gpu,metric,value", *lines])
    assert values_of(log, "sample_count", "energy_kj", "mean_power_w") == [[301, 90, 300]]


def test_an_exporter_may_be_upgraded_within_a_log():
    old = [f"{START + t},0,DCGM_FI_DEV_POWER_USAGE,300" for t in range(6)]
    new = [f"{START + t},0,DCGM_FI_DEV_BOARD_POWER_WATTS,300" for t in range(4, 11)]
    assert values_of(read_log(["time,gpu,metric,value", *old, *new]), "energy_kj") == [[3]]


def test_a_long_logs_units_faults_and_other_metrics():
    header = "time,gpu,name,value,unit"
    others = [f"{START + t},0,fan_speed,off," for t in range(3)] + [f"{START},,psu_power_in,900,W"]
    lines = [f"{START + t},0,{c}" for t in range(11) for c in ("power,3e5,mW", "util,0.9,")]
    log = read_log([header, *others, header, *lines, f"{START},0,temp,hot,C"])
    assert values_of(log, "energy_kj", "idle_share") == [[3, 0]]
    assert log.problems == [(29, 'temp is "hot"; expected -50 to 150; left unknown')]
    assert "read as a fraction" in remarks_of(log)
    assert "Not read: psu_power_in." in remarks_of(log)


def test_map_names_a_metric_of_a_long_log():
    lines = ["time,gpu,metric,value", *(f"{START + t},0,draw,300" for t in range(11))]
    with pytest.raises(
        BadFileError, match=r"no metric that is known as a GPU sensor: draw\. --map"
    ):
        read_log(lines)
    assert values_of(read_log(lines, columns=["power_w=draw"]), "energy_kj") == [[3]]


@pytest.mark.parametrize("writer", ["CSV", "Parquet", "JSON Lines"])
def test_a_long_log_of_two_unnamed_machines_is_refused(writer):
    with pytest.raises(BadFileError, match="host"):
        read_log(WRITERS[writer](pd.concat([LONG, LONG]).drop(columns="host")))


def test_a_long_logs_mig_series_count_once():
    parts = [LONG.assign(UUID="GPU-" + LONG.gpu.astype(str), GPU_I_ID=n) for n in (1, 2)]
    assert figures(read_log(as_csv(pd.concat(parts)))) == pytest.approx(EXPECTED)


def test_bad_lines_of_json_are_named_and_a_late_name_is_read(monkeypatch):
    monkeypatch.setattr(record_logs, "_BLOCK_RECORDS", 100)
    samples = [{"time": START + t, "gpu": 0, "power": 300} for t in range(301)]
    samples[-1]["temp"] = 60
    lines = list(map(json.dumps, samples))
    lines[9] = lines[9][:20]
    log = read_log("\n".join([*lines, lines[0][:15]]))
    assert values_of(log, "sample_count", "energy_kj", "max_temp_c") == [[300, 90, 60]]
    assert [(line, reason[:13]) for line, reason in log.problems] == [
        (10, "is not valid "),
        (302, "looks cut off"),
    ]


def test_what_is_read_whole_has_its_limit(monkeypatch):
    monkeypatch.setattr(gathering, "MAX_HELD_ROWS", 999)
    with pytest.raises(BadFileError, match="999 rows that a long log may"):
        read_log(as_csv(LONG))
    monkeypatch.setattr(records, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(records, "MAX_OBJECT_BYTES", 5000)
    with pytest.raises(BadFileError, match="write JSON Lines"):
        read_log(as_range_query(LONG))


def test_a_query_that_lost_its_metrics_names_is_refused():
    with pytest.raises(BadFileError, match="no __name__"):
        read_log(as_range_query(LONG).replace("__name__", "job"))


@pytest.mark.parametrize("writer", [name for name in WRITERS if name != "CSV"])
@pytest.mark.parametrize(
    "more", [{"workload": "bert"}, {"train_runtime": 60}, {"minutes": 5, "power.draw": 300}]
)
def test_a_table_of_runs_in_these_formats_is_no_telemetry(writer, more):
    runs = pd.DataFrame(
        [{"time": START, "host": "a", "gpu": 8, "power": 300, "temp": 60, **more}] * 2
    )
    assert read_log(WRITERS[writer](runs)) is None


def test_a_damaged_parquet_file_is_left_to_the_reader_that_names_it():
    assert read_log(WIDE.to_parquet()[:-100]) is None


KEYS = st.sampled_from(
    [
        *("time", "gpu", "power.draw", "metric", "__name__", "value", "values", "unit"),
        *("timestamps", "data", "result", "columns", "card0", "0"),
    ]
)
LEAVES = st.sampled_from([None, True, 0, 300, START, "", "temp", float("nan")])
VALUES = st.recursive(
    LEAVES, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v, max_size=3), max_leaves=8
)


@pytest.mark.slow
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=5), max_size=4))
def test_any_objects_after_a_log_give_a_summary_or_a_reason(objects):
    samples = [{"time": START + t, "gpu": 0, "power.draw": 300} for t in range(1, 201)]
    try:
        assert read_log(list(map(json.dumps, samples + objects))).gpus.sample_count.sum() >= 200
    except BadFileError as error:
        assert "__name__" in str(error)  # noqa: PT017
