"""The macros that the other files share."""

import re
from hashlib import sha256

import pytest

from trainrank.catalog.precisions import DTYPES, LOW_PRECISIONS
from trainrank.sql import read_sql

CASES = {
    "after_minutes(timestamp '2026-01-01', 1.5)::varchar": "2026-01-01 00:01:30",
    "after_minutes(timestamp '2026-01-01', null::double)": None,
    "pace_key(null::double, 9, 2.5, timestamp '2026-01-01')": None,
    "pace_key(1.5, 9, 2.5, null::timestamp) = pace_key(1.5, 9, 2.6, null::timestamp)": False,
    "chip_of('NVIDIA H100 80GB HBM3')": "h100",
    "pulled_key('a', 1, null) = pulled_key('a', 2, null)": False,
    "round_order('6.10') > round_order('6.9')": True,
    "round_name('training', '5.1')": "5.1",
    "round_name(null, '5.1')": "5.1",
    "round_name('inference', '5.1')": "inference-5.1",
    "round_name('inference', null)": None,
    "round_file('5.1', 'A/bert')": "training_results_v5.1/A/bert",
    **{
        f"is_filed_as({{name: 'new', filed_as: {names}, first_round: '2.0', last_round: null}},"
        f" {filed})": expected
        for names, filed, expected in (
            ("['old']", "'old', '2.0'", True),
            ("['old']", "'old', '1.1'", False),
            ("['old']", "'new', '2.0'", False),
            ("null", "'new', '10.0'", True),
        )
    },
    "in_words(12345.6)": "12,346",
    "in_words(0.012345)": "0.0123",
    "in_words(1e39)": "1e+39",
    "place_of('a.csv', 3)": "a.csv, line 3",
    "place_of('log', null)": "log",
    "differs(0.1::double + 0.2::double, 0.3)": False,
    "differs(1.000001, 1)": True,
    "differs(null, 1)": True,
    "differs(null, null)": False,
    "stated_json({'a': 1, 'b': null})": '{"a":1}',
    "stable_hash({'a': 1, 'b': null})": sha256(b'{"a":1}').hexdigest()[:16],
    "inbox_file('a.csv')": "inbox/a.csv",
    "name_key('llama-3.1_8b')": "llama318b",
    "job_size('minutes')": None,
    "job_minutes('minutes', 7, 1e6, 1e3)": 7,
    "job_minutes('tokens_per_second', 7, 2e6, 1e3)": pytest.approx(500 / 60),
    "job_minutes('samples_per_second', 7, 2e6, 1e3)": pytest.approx(1000 / 60),
    "peak_tflops(312, 300)": 312,
    "peak_tflops(null, 125)": 125,
    "plain_precision('amp_bf16')": "bf16",
    "plain_precision('torch.float16')": "fp16",
    "plain_precision('bf16+MXFP8')": "fp8",
    "plain_precision('fp32')": None,
    # Python's names for the same spellings. The forecast has no FP32.
    **{
        f"plain_precision('{spelling}')": None if name == "fp32" else name
        for spelling, name in (DTYPES | LOW_PRECISIONS).items()
    },
    "peak_at('nvfp4', 1, 2, 4)": 4,
    "peak_at('nvfp4', 1, 2, null)": 2,
    "peak_at(null, 1, 2, 4)": 1,
    "is_bridge(4)": True,
    "is_bridge(8)": False,
    "is_bridge(null)": False,
    "site('aws', 'Box')": "aws",
    "site(null, 'Box')": "box",
}


@pytest.mark.parametrize(("call", "value"), CASES.items(), ids=list(CASES))
def test_macro(built, call, value):
    assert built.connection.execute(f"select {call}").fetchall() == [(value,)]


def test_every_macro_has_a_case():
    defined = re.findall(r"create temp macro (\w+)", read_sql("macros"))
    assert set(defined) == {call.partition("(")[0] for call in CASES}
