import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainrank.errors import UserError
from trainrank.parsing import amounts
from trainrank.parsing.quantities import TIME, parse_amount


def test_amounts_as_people_type_them():
    times = ["90min", "1h30m", "1.5 Hours", "1 h 30 mins", "5400s"]
    assert {amounts.minutes("-", typed) for typed in times} == {90}
    assert {amounts.amount("-", typed) for typed in ["$7,000", "7k", "7e3", "7_000"]} == {7000}
    assert {amounts.kilowatts("-", typed) for typed in ["40kW", "40000 W", ".04MW"]} == {40}
    for typed in ["90", "5ms", "-1h", "0h", "1,5h", ""]:
        with pytest.raises(UserError, match="with its unit"):
            amounts.minutes("-", typed)


@pytest.mark.parametrize(
    ("typed", "minutes"),
    {"1h30": 90, "1-02:03:00": 1563, "P1DT2H": 1560, "1 day, 2:03:00": 1563, "2d": 2880}.items(),
)
def test_options_and_cells_share_their_durations(typed, minutes):
    cell = parse_amount(typed, TIME)
    assert amounts.minutes("-", typed) == cell.value(None) * cell.factor == minutes


def test_an_option_has_weeks_and_grouped_digits_but_no_clock_without_seconds():
    assert [amounts.minutes("-", typed) for typed in ("2w", "1,500h")] == [20_160, 90_000]
    with pytest.raises(UserError, match="with its unit"):
        amounts.minutes("-", "12:30")


@given(st.text("0123456789.,e+- kmhdBTw$"))
def test_any_text_is_a_positive_amount_or_a_message(typed):
    for parse in (amounts.minutes, amounts.amount, amounts.kilowatts):
        try:
            assert 0 < parse("-", typed) < float("inf")
        except UserError:
            continue
