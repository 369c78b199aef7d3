import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rounds import event
from trainrank.errors import BadFileError
from trainrank.sources.mlperf.events import EventLog
from trainrank.sources.mlperf.power_log import node_power_w, switch_power_w


def log(readings, stop=None, extra=""):
    text = event("power_measurement_start", 1000) + extra
    text += "".join(event("power_reading", time, watts) for time, watts in readings)
    return EventLog((text + (event("power_measurement_stop", stop) if stop else "")).encode())


def test_each_reading_holds_for_the_time_before_it():
    readings = [(500, 9999), (2000, 100), (5000, 200), (7000, 9999)]
    efficiency = event("conversion_eff", value=0.5)
    assert node_power_w(log(readings, 6000, efficiency)) == (100 * 1 + 200 * 3) / 5 * 0.5


@pytest.mark.parametrize("stop", [None, 1000, 900])
def test_without_a_usable_stop_the_last_reading_ends_the_window(stop):
    assert node_power_w(log([(5000, 200), (2000, 100)], stop)) == 700 / 4


@given(st.dictionaries(st.integers(1001, 10**7), st.floats(0, 1e5), min_size=1))
def test_the_mean_lies_among_the_readings(readings):
    mean = node_power_w(log(readings.items()))
    assert min(readings.values()) - 1e-6 <= mean <= max(readings.values()) + 1e-6


@pytest.mark.parametrize("readings", [[], [(1000, 5)], [(2000, "high")]])
def test_unusable_readings_are_refused(readings):
    with pytest.raises(BadFileError, match="power_reading"):
        node_power_w(log(readings))


def test_a_switch_counts_only_with_an_estimate():
    assert switch_power_w(log([(2000, 700)])) == 0
    assert switch_power_w(log([], extra=event("interconnect_power_est", value=160))) == 160
