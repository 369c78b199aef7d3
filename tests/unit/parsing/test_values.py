"""Headings and values as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.inhouse import ONE_GPU, read, write
from trainrank.errors import UserError
from trainrank.parsing.dates import parse_date
from trainrank.parsing.headings import recognise
from trainrank.parsing.options import Options, load_options, parse_options
from trainrank.parsing.quantities import TIME, parse_amount
from trainrank.parsing.words import split_count


@pytest.fixture
def column(tmp_path):
    """Reads one column of a semicolon file, beside a measure of speed."""

    def read_column(heading, cells, *values, columns=()):
        text = f"{heading};tokens_per_second\n" + "".join(f"{cell};9\n" for cell in cells)
        return read(write(tmp_path / "r.csv", text), [*ONE_GPU, *values], columns)

    return read_column


@pytest.mark.parametrize(
    ("field", "headings"),
    {
        "accelerator_count": "# GPUs|num_gpus|World Size|params.n_gpu|GPU count",
        "accelerator": "GPU|gpu_type|Accelerator",
        "samples_per_second": "Throughput (S/s)|images/sec|metrics.train_samples_per_second",
        "tokens_per_second": "tok/s|Throughput (T/s)|throughput/tokens_per_sec",
        "tokens_per_second_per_accelerator": "Throughput (T/s/GPU)|tokens_per_second_per_gpu",
        "minutes": "Time (h)|train_runtime|durationSeconds|Wall time in min|hours",
        "power_cap_w": "power_limit|Power cap [W]",
        None: "eval/runtime|eval_samples_per_second|GlobalBatchSize (T)|Time (weeks)|data_time",
    }.items(),
)
def test_headings(field, headings):
    found = [recognise(heading) for heading in headings.split("|")]
    assert {heading and heading.field.name for heading in found} == {field}


@pytest.mark.parametrize(
    ("heading", "cells", "field", "expected"),
    [
        ("time", ["1h 23m", "01:23:45", "7.5s", "1-02:00:00"], "minutes", [83, 83.75, 0.125, 1560]),
        ("time", ["PT1H30M", "0 days 00:01:30", "1,5 h"], "minutes", [90, 1.5, 90]),
        ("time", ["90 min", "80 min", "85"], "minutes", [90, 80, 85]),
        ("Time (h)", ["1:30", "30 min"], "minutes", [90, 30]),
        ("minutes", ["1:30"], "minutes", [1.5]),
        ("minutes", ["1,234", "2,5"], "minutes", [1.234, 2.5]),
        ("minutes", ["1,234", "2.5", "1 234.5", "1'000"], "minutes", [1234, 2.5, 1234.5, 1000]),
        ("batch size", ["1,024", "2.048", "8.0"], "global_batch_size", [1024, 2048, 8]),
        ("power_limit", ["700 W", "0.4kW", "250"], "power_cap_w", [700, 400, 250]),
        ("energy (kWh)", ["2"], "energy_kj", [7200]),
        ("mfu", ["46.4%", "0.5"], "mfu", [0.464, 0.5]),
        ("mfu", ["46.4", "38", "107", "0.4"], "mfu", [0.464, 0.38, None, None]),
        ("throughput", ["12 img/s", "1.5k"], "samples_per_second", [12, 1500]),
        ("exit_code", ["0", "137"], "failure", [None, "exit code 137"]),
        ("success", ["true", "false"], "status", ["success", "failed"]),
        ("error", ["0.2", "CUDA out of memory"], "failure", [None, "out_of_memory"]),
        ("cmd", ["t.py --hf_token abc"], "other", ['{"cmd":"t.py --hf_token [secret]"}']),
        ("user.name", ["someone"], "other", [None]),
        ("framework_version", ["2.10", "n/a"], "framework_version", ["2.10", None]),
        (
            "status",
            ["FINISHED", "killed", "Running"],
            "status",
            ["success", "failed", "unfinished"],
        ),
    ],
)
def test_values(column, heading, cells, field, expected):
    assert [run.get(field) for run in column(heading, cells)[0]] == expected


@pytest.mark.parametrize(
    ("heading", "cells", "named", "remedy", "field", "settled"),
    [
        ("minutes", ["1,234"], "decimal=", {"values": ["decimal=."]}, "minutes", "1234.0"),
        ("time", ["90"], "seconds=time", {"columns": ["seconds=time"]}, "minutes", "1.5"),
        ("time", ["1:30"], "hours=time", {"columns": ["hours=time"]}, "minutes", "90.0"),
        ("date", ["03/04/2025"], "dates=dmy", {"values": ["dates=dmy"]}, "started_at", "2025-04"),
        ("loss;Loss", ["1;2"], "could be", {"columns": ["final_loss=Loss"]}, "final_loss", "2.0"),
    ],
)
def test_what_is_ambiguous_is_named(column, heading, cells, named, remedy, field, settled):
    runs, (problem,) = column(heading, cells)
    assert (named in problem, any(field in run for run in runs)) == (True, False)
    (run,), problems = column(
        heading, cells, *remedy.get("values", []), columns=remedy.get("columns", [])
    )
    assert (str(run[field]).startswith(settled), problems) == (True, [])


def test_dates_are_settled_by_their_column(column):
    cells = ["03/04/2025", "25.04.2025 10:00", "2025/04/03", "3 Apr 2025", "1743638400000"]
    runs, problems = column("date", [*cells, "2025-04-03T02:00:00+02:00", "April", "04/25/1980"])
    assert [f"{run['started_at']:%m-%d %H}" for run in runs[:6]] == [
        "04-03 00",
        "04-25 10",
        *["04-03 00"] * 4,
    ]
    assert len(problems) == 2


@pytest.mark.parametrize(
    ("typed", "split"),
    [
        *((text, ("H100", 8)) for text in ("8xH100", "8 × H100", "H100 x8", "H100x8", "H100:8")),
        *((text, (text, None)) for text in ("RTX 3090", "MI300X", "h100_80gb", "TPU7x")),
        ("7900 XTX", ("7900 XTX", None)),
        ("2x7900 XT", ("7900 XT", 2)),
        ("4xT4", ("T4", 4)),
    ],
)
def test_a_count_in_the_name(typed, split):
    assert split_count(typed) == split


@pytest.mark.parametrize(
    "table",
    ["GPUs\n16xH100", "gpu,dp,tp\nH100,4,4", "gpu,nodes,gpus_per_node\nH100,2,8"],
)
def test_the_count_follows_from_other_columns(tmp_path, table):
    (run,), _ = read(write(tmp_path / "r", table), ["workload=w", "minutes=1"])
    assert (run["accelerator"], run["accelerator_count"]) == ("H100", 16)


def test_a_missing_field_names_its_option_and_columns_can_be_joined(tmp_path):
    path = write(tmp_path / "r.csv", "data,net,t,lr\nSquad,BERT,30,0.10\n")
    _, (problem,) = read(path)
    assert all(hint in problem for hint in ("--set accelerator=", "--map seconds=", "data, net"))
    assert "Did you mean net?" in read(path, ONE_GPU[1:], ["workload=nett"])[1][0]
    (run,), _ = read(path, ONE_GPU[1:], ["workload=data+net", "seconds=t"])
    assert (run["workload"], run["minutes"], run["other"]) == ("squad_bert", 0.5, '{"lr":"0.10"}')


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["acelerator=T4"], "Did you mean accelerator"),
        (["workload"], '"="'),
        (["minutes=1", "seconds=2"], "twice"),
        (["dates=ymd"], "dmy"),
    ],
)
def test_mistakes_in_options(values, message):
    with pytest.raises(UserError, match=message):
        parse_options(values, [])


@given(st.text(), st.text())
def test_options_survive_their_file(tmp_path_factory, value, name):
    options = Options({"provider": value}, {"seconds": name}, "abc")
    path = write(tmp_path_factory.getbasetemp() / "o.toml", options.as_toml())
    assert load_options(path) == options


@given(st.integers(0, 10**12), st.integers(0, 4), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_reads_back_under_its_own_mark(whole, decimals, marks):
    number = whole / 10**decimals
    typed = f"{number:,.{decimals}f}".translate(str.maketrans(",.", marks))
    amount = parse_amount(typed, {})
    assert amount.value(marks[1]) == number
    assert amount.mark in (None, marks[1])


@given(st.integers(0, 500), st.integers(0, 59), st.integers(0, 59))
def test_durations_agree(h, m, s):
    spellings = [f"{h}:{m:02}:{s:02}", f"{h}h {m}m {s}s", f"{h} hours, {m} min, {s} sec"]
    for typed in spellings:
        amount = parse_amount(typed, TIME)
        assert amount.value(None) * amount.factor == pytest.approx(h * 60 + m + s / 60)


@given(st.dates(), st.sampled_from("/.-"))
def test_a_date_reads_back_in_its_own_order(date, mark):
    date = date.replace(year=2000 + date.year % 25 * 4)
    for order, parts in (("dmy", "%d %m %Y"), ("mdy", "%m %d %Y")):
        parsed = parse_date(date.strftime(parts.replace(" ", mark)))
        assert (parsed.value(order).date(), parsed.order in (None, order)) == (date, True)


def test_a_steps_time_gives_the_throughput_unless_a_speed_is_stated(tmp_path):
    def run_of(table):
        runs, problems = read(write(tmp_path / "runs.csv", table), ONE_GPU)
        return runs[0] if runs else problems[0]

    assert run_of("batch,Step time (ms)\n64,250\n")["samples_per_second"] == pytest.approx(256)
    assert run_of("batch,seq_len,step_seconds\n4,8,2\n")["tokens_per_second"] == pytest.approx(16)
    assert run_of("batch,step_time,tokens/s\n64,1,9\n")["other"] == '{"step_time":"1"}'
    assert '--map "step_seconds=time per step"' in run_of("batch,time per step\n64,1\n")
    assert "global_batch_size" in run_of("precision,iteration time (s)\nbf16,1\n")


def test_a_wrong_value_for_all_runs_is_named_once(tmp_path):
    file = write(tmp_path / "runs.csv", "model,gpu,minutes\nw,T4,1\nw,T4,OOM\n")
    assert read(file, ["accelerator_count=-1"]) == (
        [],
        ["runs.csv: --set accelerator_count is -1; expected 0 to 10,000,000."],
    )
