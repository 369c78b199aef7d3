import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainrank.errors import UserError
from trainrank.parsing import amounts


def test_amounts_as_people_type_them():
    times = ["90min", "1h30m", "1.5 Hours", "1 h 30 mins", "5400s"]
    assert {amounts.minutes("-", typed) for typed in times} == {90}
    assert {amounts.amount("-", typed) for typed in ["$7,000", "7k", "7e3", "7_000"]} == {7000}
    assert {amounts.kilowatts("-", typed) for typed in ["40kW", "40000 W", ".04MW"]} == {40}
    for typed in ["90", "5ms", "-1h", "0h", "1,5h", ""]:
        with pytest.raises(UserError, match="with its unit"):
            amounts.minutes("-", typed)


@given(st.text("0123456789.,e+- kmhdBTw$"))
def test_any_text_is_a_positive_amount_or_a_message(typed):
    for parse in (amounts.minutes, amounts.amount, amounts.kilowatts):
        try:
            assert 0 < parse("-", typed) < float("inf")
        except UserError:
            continue
