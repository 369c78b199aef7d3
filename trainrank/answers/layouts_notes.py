"""The sentences of `layouts`: which is fastest, how sure that is, and what to try next."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from trainrank.answers.answer import NextStep, next_step
from trainrank.text import change, configuration, counted, figure, interval, listed

if TYPE_CHECKING:
    from trainrank.answers.layouts import Layout, LayoutEffect, LayoutGroup

EFFECTS = (
    "A choice's worth comes from pairs of layouts that both ran and differ in no other choice."
)
_HOW_TO_COMPARE = (
    "To learn what each choice is worth, add runs of yours that differ only in tensor_parallel,"
    " pipeline_parallel, sharding or micro_batch_size, failed ones too."
)


def speed_of(row: "Layout") -> tuple[str, float | None]:
    """The unit and the value of a layout's speed. MLPerf's results have a time, and no rate."""
    rates = {"tokens/s": row.tokens_per_second, "samples/s": row.samples_per_second}
    stated = ((unit, rate) for unit, rate in rates.items() if rate and row.source == "inhouse")
    return next(stated, ("minutes", row.minutes))


def summary(
    group: "LayoutGroup | None", own: Sequence["Layout"], public: Sequence["Layout"]
) -> str:
    if group:
        return _of_group(group)
    if own:
        return (
            f"You tried {len(own):,} combinations of workload, hardware and setup with one parallel"
            " layout each, so there are none to rank against each other."
        )
    return (
        "No runs of yours match, so these are the parallel layouts of the fastest MLPerf results,"
        f" on {counted(len(public), 'combination')} of workload and hardware."
    )


def _of_group(group: "LayoutGroup") -> str:
    best, count = group.layouts[0], len(group.layouts)
    hardware = configuration(best.accelerator_count, best.accelerator)
    subject = f"{best.workload} on {hardware}" + f" ({best.setup})" * bool(best.setup)
    if not group.ran:
        return f"For {subject}, you tried {counted(count, 'parallel layout')}, and none ran."
    unit, speed = speed_of(best)
    pace = f"{figure(speed)} {unit}"
    if count == 1:
        at = f" It ran at {pace}." * bool(speed)
        return (
            f"For {subject}, you tried only one parallel layout, so there is none to compare.{at}"
        )
    failed = f", of which {len(group.failed):,} failed" * bool(group.failed)
    tried = f"For {subject}, you tried {count:,} layouts{failed}."
    if not best.rank:
        return f"{tried} Their speeds cannot be compared."
    choices = best.choices_in_words
    name = listed([f"{choice} {choices[choice] or 'unstated'}" for choice in group.varying])
    return f"{tried} The fastest has {name}: {pace}{_lead(group)}."


def _lead(group: "LayoutGroup") -> str:
    if tied := sum(row.is_tied_with_best for row in group.ran):
        return f", with {counted(tied, 'other')} within run-to-run noise of it"
    second = next((row.relative_speed for row in group.ran[1:]), None)
    return f", and the next reaches {second:.0%} of its speed" if second else ""


def findings(
    group: "LayoutGroup | None",
    effects: Sequence["LayoutEffect"],
    own: Sequence["Layout"],
    public: Sequence["Layout"],
) -> Iterator[str]:
    if group is None:
        if public and not own:
            yield "Each is what one submitter chose; MLPerf does not show what else they tried."
        yield _HOW_TO_COMPARE
        return
    if runs := sum(row.run_count or 0 for row in group.ran):
        noise = " No layout was repeated, so a few percent may be noise." * (runs == len(group.ran))
        yield f"Based on {counted(runs, 'successful run')} of yours.{noise}"
    if measured := [effect for effect in effects if effect.effect is not None]:
        most = max(measured, key=lambda effect: abs(effect.effect or 0))
        ends = interval(most.effect_low, most.effect_high)
        yield (
            f"The largest difference: {most.change_in_words} is associated with"
            f" {change(most.effect)} in speed ({'95% interval ' * (most.effect_low is not None)}"
            f"{ends}; {counted(most.matches, 'pair')} of layouts)."
        )
    elif len(group.layouts) == 1:
        yield _HOW_TO_COMPARE
    if own:
        yield (
            f"You also have layouts for {counted(len(own), 'other combination')} of workload,"
            " hardware and setup; choose with a workload, --accelerator, --count or --setup."
        )


def next_steps(
    group: "LayoutGroup | None", others: Sequence["Layout"], *, has_workload: bool
) -> list[NextStep]:
    first = group.layouts[0] if group else others[0]
    if group is None and not has_workload:
        return [next_step("To see one workload", "layouts", first.workload)]
    if first.outcome != "success":
        return [next_step("To see the layouts of all workloads", "layouts")]
    return [next_step("To compare it across hardware", "rank", first.workload)]
