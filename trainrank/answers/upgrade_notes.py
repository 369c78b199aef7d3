"""The sentences of `upgrade`: the answer, the reasons to doubt it, and what it rests on."""

from collections.abc import Iterator, Sequence

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.upgrade_layouts import Layouts
from trainrank.answers.upgrade_prices import OPTION
from trainrank.answers.upgrade_rows import RENT, Candidate, Upgrade
from trainrank.models.upgrades.gains import CHAINED, FORECAST, MATCHED, OWN_RUNS, REGRESSION
from trainrank.models.upgrades.steps import PCIE
from trainrank.text import change, configuration, counted, interval, listed, money, rounded

_VERBS = {FORECAST: "is forecast to give", REGRESSION: "by its specifications alone should give"}
_VERDICTS = {
    "yes": "it pays",
    "probably": "it probably pays",
    "probably not": "it probably does not pay",
    "no": "it does not pay",
}


def _money(row: Upgrade, amount: float) -> str:
    return money(amount, row.currency) + " an hour" * (row.pay == RENT)


def summary(subject: str, present: str, rows: Sequence[Upgrade]) -> str:
    if not rows:
        return f"The catalog and your runs know no step up from {present}."
    if not (best := rows[0]).gains:
        return f"On {subject}, nothing here shows what a step up from {present} would gain."
    verb = _VERBS.get(best.evidence or "", "is associated with")
    money_sentence = _worth(best) if best.step_price is None else _cost(best, best.step_price)
    return (
        f"On {subject}, {_choice(present, rows)} is {best.title}, which {verb} {_speed(best)}."
        f" {money_sentence}"
    )


def _choice(present: str, rows: Sequence[Upgrade]) -> str:
    """Why the first row is the first."""
    known = [row for row in rows if row.gains]
    priced = [row for row in known if row.step_price is not None]
    if len(known) == 1:
        return f"the step up from {present}"
    if len(priced) > 1:
        return f"the best step up from {present} for the money"
    return f"the {'only priced' if priced else 'best-measured'} step up from {present}"


def _percent(fraction: float) -> str:
    return change(fraction).removeprefix("+") if fraction < 9 else f"{fraction:,.0%}"


def _speed(row: Upgrade) -> str:
    gain, low, high = row.gains or (0, 0, 0)
    more = f"{_percent(abs(gain))} {'more' if gain >= 0 else 'less'} speed"
    return f"{more} (95% range: {_percent(low)} to {_percent(high)})"


def _worth(row: Upgrade) -> str:
    if (row.gain or 0) <= 0:
        return "It is not worth paying for."
    most = _most(row) if row.worth_paying else _percent(row.gain or 0)
    return f"It is worth paying up to {most} more per accelerator."


def _most(row: Upgrade) -> str:
    return _money(row, rounded_worth(row) or 0)


def rounded_worth(row: Upgrade) -> float | None:
    """What a step is worth, without false precision and never below nothing."""
    return row.worth_paying and rounded(max(row.worth_paying, 0))


def _cost(row: Upgrade, price: float) -> str:
    extra = f"{_money(row, abs(price))} {'less' if price < 0 else 'more'}" if price else "no more"
    cost = f"It costs {extra} per accelerator"
    if not row.pays:
        return f"{cost}."
    worth = f" and is worth up to {_most(row)}" * (price > 0)
    return f"{cost}{worth}, so {_VERDICTS[row.pays]}."


def doubts(found: Sequence[Candidate], layouts: Layouts | None) -> Iterator[str]:
    """Reasons not to act on the first row yet."""
    rows = [one.row for one in found]
    if layouts and not layouts.present.estimate.fits_memory:
        job = layouts.present.estimate.job
        fitting = listed([row.to_accelerator for row in rows if row.fits_memory][:3], "or")
        where = configuration(job.count, job.chip.accelerator)
        yield f"It does not fit on {where}." + f" It does on as many {fitting}." * bool(fitting)
    for one in found:
        if one.row.evidence == OWN_RUNS and len(one.step.kinds) > 1:
            traits = listed([one.step.name_of(kind) for kind in one.step.kinds])
            yield f"Your runs change {traits} together, so {_cannot_separate(one.row)}"
    if not rows or not (gains := (best := rows[0]).gains):
        return
    if best.evidence not in (FORECAST, REGRESSION) and not best.workload_comparison_count:
        yield "That is what other workloads gain: no result measures it on this one."
    if gains[0] > 0 >= gains[1]:
        yield "The evidence does not rule out that it gains nothing."
    if best.step_price is not None and gains[0] > 0:
        yield from _rivals(best, [row for row in rows[1:] if row.step_price is not None])


def _cannot_separate(row: Upgrade) -> str:
    return f"they cannot be separated. To separate them, {row.separating_run}."


def _rivals(best: Upgrade, others: Sequence[Upgrade]) -> Iterator[str]:
    def could_win(row: Upgrade) -> bool:
        # On weaker evidence the upper end is so far out that it would always win.
        gain = row.gain if row.weaknesses > best.weaknesses else row.gain_high
        return gain is not None and row.merit(gain) > best.merit(best.gain_low or 0)

    if close := [row.title for row in others if could_win(row)]:
        yield f"The evidence does not rule out that {listed(close[:2], 'or')} is a better buy."
    for row in others:
        if row.step_price and row.priced_by == OPTION and best.gain_per_money and not row.gains:
            needed = _percent(row.step_price * best.gain_per_money)
            yield f"Nothing measures {row.title}. It is the better buy if it gains over {needed}."


def findings(found: Sequence[Candidate], workload: str | None) -> Iterator[str]:
    rows = [one.row for one in found]
    if rows and rows[0].gains:
        yield _evidence(rows[0], workload)
    yield from list(_confounding(found))[:1]


def diagnostics(
    found: Sequence[Candidate], workload: str | None, layouts: Layouts | None
) -> Iterator[str]:
    rows = [one.row for one in found]
    yield from list(_confounding(found))[1:]
    if layouts and layouts.present.estimate.fits_memory:
        yield _layout_note(layouts, rows, is_counted=workload is None)
    if any(row.gains for row in rows):
        yield (
            "A step is worth its gain times the present price: beyond that, more accelerators of"
            f" the present kind are cheaper, if the job scales well. {_money_note(rows)}"
        )


def next_steps(subject: list[str], present: str, rows: Sequence[Upgrade]) -> Iterator[NextStep]:
    """`subject` is the words that name the workload or the model."""
    best = next((row for row in rows if row.gains and row.to_accelerator != present), None)
    if best and best.step_price is None:
        prices = ("--price", "present=PRICE", "--price", f"{best.to_accelerator}=PRICE")
        yield next_step("To see if it pays", "upgrade", *subject, "--from", present, *prices)
    elif best:
        both = ("--accelerator", f"{present},{best.to_accelerator}", "--count", 8)
        yield next_step("To compare their times", "predict", *subject, *both)
    else:
        yield next_step("To add runs that differ in one trait", "add", "FILE")


def _evidence(row: Upgrade, workload: str | None) -> str:
    comparisons = counted(row.comparison_count, "matched comparison")
    if row.evidence == OWN_RUNS:
        runs = row.compared_run_count or 0
        assumed = " Without repeats, its range assumes that runs repeat within 5%." * (runs == 2)
        return f"That gain rests on {runs:,} runs of yours, in {comparisons}.{assumed}"
    if row.evidence == FORECAST:
        pairs = f"its errors on {counted(row.comparison_count, 'pair')} of published runs"
        basis = pairs if row.comparison_count else "those of the two speeds"
        return f"That gain is a forecast, with a range from {basis}."
    through = f", by way of {listed(row.through)}" * (row.evidence == CHAINED)
    own = f"{row.workload_comparison_count or 'none'} of them on {workload}"
    basis = (
        f"{comparisons} of MLPerf results{through}, {own}"
        if row.evidence in (MATCHED, CHAINED)
        else f"specifications alone, by a regression on {comparisons} of other accelerators"
    )
    return f"That gain rests on {basis}. Matched runs of your own would replace them."


def _confounding(found: Sequence[Candidate]) -> Iterator[str]:
    """What cannot be told apart in the best measured step, and what would measure the next PCIe."""
    single = [one for one in found if len(one.step.kinds) < 2 and one.row.separating_run]
    known = [one.row for one in single if one.row.gains]
    known.sort(key=lambda r: (r != found[0].row, r.evidence != OWN_RUNS, r.evidence != MATCHED))
    for row in known[:1]:
        yield (
            f"The gain of {row.title} includes a change of {listed(row.also_changes)}, and the data"
            f" cannot separate them. To do so, {row.separating_run}."
        )
    for row in (one.row for one in single if one.step.kinds == (PCIE,) and not one.row.gains):
        if row.also_changes == ["the chip"]:
            yield f"{row.step} needs a newer chip. To bound its own gain, {row.separating_run}."
        else:
            yield f"Nothing measures {row.title}. To do so, {row.separating_run}."


def _layout_note(layouts: Layouts, rows: Sequence[Upgrade], *, is_counted: bool) -> str:
    estimate = layouts.present.estimate
    note = (
        f"The present layout is {estimate.layout.description}, in {estimate.peak_gb:,.0f} of"
        f" {estimate.job.chip.memory_gb:g} GB."
    )
    if not (row := next((row for row in rows if row.layout_gain is not None), None)):
        return note
    span = interval(row.layout_gain_low, row.layout_gain_high)
    part = "part of its gain" if is_counted else "a forecast, and not added to its gain"
    return (
        f"{note} {row.to_accelerator} runs {row.layout}; the {change(row.layout_gain)} ({span})"
        f" that its memory allows is {part}."
    )


def _money_note(rows: Sequence[Upgrade]) -> str:
    row = next((row for row in rows if row.pay), None)
    if row is None:
        return "Give prices as in --price present=10000 --price memory=4000."
    if row.present_price is None:
        return "Without --price present=SUM, another accelerator counts at its full price."
    at = f" at {row.present_priced_by}" * (row.present_priced_by != OPTION)
    sellers = sorted({row.priced_by or OPTION for row in rows} - {OPTION})
    lowest = f"; the others are the lowest at {listed(sellers)}" * bool(sellers)
    left_out = " Running costs are left out." * (row.pay != RENT)
    return f"The present price is {_money(row, row.present_price)}{at}{lowest}.{left_out}"
