"""Prints parallel layouts, and what each choice is worth."""

from trainrank.answers.layouts import Layout, LayoutEffect, LayoutGroup, Layouts
from trainrank.cli.render.output import Cells, tell, write_cells, write_notes
from trainrank.text import change, configuration, figure, if_known, interval

_TEXT = {"#", "Sharding", "Workload", "Hardware", "Setup"}
_MOST_ROWS = 30
_LEGEND = "TP, PP, CP, EP, DP: tensor, pipeline, context, expert and data degrees."
_EFFECTS_LEGEND = (
    "=: within noise of the best. Pairs: of layouts that ran and differ in no other choice."
    " OOM: how many layouts with that value ran out of memory."
)


def draw_layouts(answer: Layouts) -> None:
    if answer.group:
        _draw_group(answer.group, answer.effects)
    _draw_best("Your best layout on each hardware and setup", answer.own_best)
    if answer.own_best:
        tell("Choose a group with a workload, --accelerator, --count or --setup.")
    _draw_best("The fastest MLPerf results that logged their layout", answer.public_best)
    write_notes(_LEGEND, *answer.notices)


def _draw_group(group: LayoutGroup, effects: list[LayoutEffect]) -> None:
    shown = group.ran[:_MOST_ROWS] + group.failed[:_MOST_ROWS]
    cells = (
        {"#": _place(row), **row.choices, **_speed(row)}
        | {"Of best": if_known(row.relative_speed, ".0%"), "kJ": figure(row.job_energy_kj)}
        | {"Δ°C": if_known(row.temp_spread_c, ".0f")}
        for row in shown
    )
    write_cells(cells, text=_TEXT, clip=["Sharding"])
    write_cells(map(_effect_cells, effects), text={"Choice"}, clip=["Choice"])
    has_failures = any(row.failed_count for row in group.ran[:_MOST_ROWS])
    write_notes(*["!: some of its runs failed."] * has_failures, *[_EFFECTS_LEGEND] * bool(effects))
    if len(shown) < len(group.layouts):
        tell(f"Showing {len(shown)} of {len(group.layouts):,}; --format csv has all.")


def _draw_best(title: str, rows: list[Layout]) -> None:
    has_names = len({row.workload for row in rows}) > 1
    cells = (
        {"Workload": row.workload * has_names}
        | {"Hardware": configuration(row.accelerator_count, row.accelerator)}
        | {"Setup": row.setup or "", **row.choices, **({"DP": "", "Ckpt": ""} if has_names else {})}
        | {**_speed(row), "Round": row.round or "", "#": "" if row.rank else _place(row)}
        for row in rows[:_MOST_ROWS]
    )
    title += f" ({_MOST_ROWS} of {len(rows):,})" * (len(rows) > _MOST_ROWS)
    write_cells(cells, text=_TEXT, clip=["Sharding", "Setup", "Workload", "Hardware"], title=title)


def _speed(row: Layout) -> Cells:
    rates = {"Tokens/s": row.tokens_per_second, "Samples/s": row.samples_per_second}
    stated = ((name, rate) for name, rate in rates.items() if rate and row.source == "inhouse")
    heading, value = next(stated, ("Minutes", row.minutes))
    cells = dict.fromkeys([*rates, "Minutes"], "")
    return cells | {heading: figure(value), "MFU": if_known(row.mfu, ".0%")}


def _place(row: Layout) -> str:
    if row.outcome != "success":
        return "OOM" if row.outcome == "out_of_memory" else "failed"
    return f"{row.rank or '?'}" + "=" * row.is_tied_with_best + "!" * bool(row.failed_count)


def _effect_cells(row: LayoutEffect) -> Cells:
    return {
        "Choice": f"{row.choice} {row.base_level} → {row.level}",
        "Speed": change(row.effect),
        "95% interval": interval(row.effect_low, row.effect_high) if row.matches else "",
        "Pairs": str(row.matches),
        "OOM": f"{row.out_of_memory_count} of {row.layout_count}",
    }
