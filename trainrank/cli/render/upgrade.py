"""Draws the steps up from an accelerator."""

from trainrank.answers.upgrade import Upgrades
from trainrank.answers.upgrade_notes import rounded_worth
from trainrank.answers.upgrade_rows import RENT, Upgrade
from trainrank.cli.render.table import Cells, Part, Table, with_unit
from trainrank.text import change, figure

_TEXT = {"Upgrade to", "What changes", "Evidence", "Pays", "Layout"}


def draw_upgrades(answer: Upgrades) -> list[Part]:
    """Money takes the place of the evidence in the first table, where there is a price."""
    rows = answer.records
    priced = next((row for row in rows if row.step_price is not None or row.worth_paying), None)
    first = [
        _step_cells(row, answer)
        | {"Speed gain (95% range)": _gain(row)}
        | (_money_cells(row, priced) if priced else {"Evidence": row.evidence_in_words})
        for row in rows
    ]
    second = [_step_cells(row, answer) | _more_cells(row, priced) for row in rows if row.gains]
    has_more = priced or "layout" in answer.columns
    title = "What each gain rests on"
    return [Table(first, _TEXT), Table(second if has_more else [], _TEXT, title, topic="evidence")]


def _step_cells(row: Upgrade, answer: Upgrades) -> Cells:
    """Where the step leads: another accelerator, or the same with other traits."""
    name = row.to_accelerator
    if name == row.from_accelerator:
        has_more = row.memory_gb and row.memory_gb != answer.present.memory_gb
        name = f"the same, {row.memory_gb:g} GB" if has_more else "the same"
    return {"Upgrade to": name, "What changes": row.step.replace("more memory and", "memory,")}


def _gain(row: Upgrade) -> str:
    if not row.gains:
        return "unknown"
    # Not as factors from tenfold on, or one range would have two units.
    gain, low, high = (change(one) if one < 9 else f"{one:+,.0%}" for one in row.gains)
    return f"{gain} ({low} to {high})"


def _money_cells(row: Upgrade, priced: Upgrade) -> Cells:
    is_rent = priced.pay == RENT
    unit = priced.currency
    if is_rent:
        unit = f"{unit}/hour" if unit else "per hour"
    return {
        with_unit("Extra cost", unit): _amount(row.step_price, is_rent=is_rent),
        with_unit("Worth up to", unit): _amount(rounded_worth(row), is_rent=is_rent),
        "Pays": row.pays or "",
    }


def _more_cells(row: Upgrade, priced: Upgrade | None) -> Cells:
    is_rent = bool(priced and priced.pay == RENT)
    each = row.gain_per_money and row.gain_per_money * (1 if is_rent else 1000)
    return {
        "Evidence": row.evidence_in_words,
        "Gain per 1 more an hour" if is_rent else "Gain per 1,000 spent": change(each),
        "Gain from memory": "does not fit" if row.fits_memory is False else change(row.layout_gain),
    }


def _amount(amount: float | None, *, is_rent: bool) -> str:
    if amount is None:
        return ""
    text = f"{amount:,.2f}" if is_rent else figure(amount) if amount else "0"
    return text.replace("-", "−")
