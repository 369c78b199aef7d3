"""Draws parallel layouts, and what each choice is worth."""

from trainrank.answers.layouts import Layout, LayoutEffect, LayoutGroup, Layouts
from trainrank.answers.layouts_notes import speed_of
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import change, configuration, counted, figure, if_known, interval, joined

_TEXT = {"Sharding", "Workload", "Hardware", "Layout", "Remark", "Choice"}
_SPEEDS = ("Tokens/s", "Samples/s", "Minutes")


def draw_layouts(answer: Layouts) -> list[Part]:
    group, own = answer.group, answer.own_best
    own_title = "Your best layout on each other workload, hardware and setup" * bool(group)
    public_title = "The fastest MLPerf results that logged their layout" * bool(group or own)
    return [
        *([_ranking(group), _in_full(group)] if group else []),
        Table(list(map(_effect_cells, answer.effects)), _TEXT, "What each choice is worth"),
        Table(list(map(_best_cells, own)), _TEXT, own_title),
        Table(list(map(_best_cells, answer.public_best)), _TEXT, public_title),
    ]


def _ranking(group: LayoutGroup) -> Table:
    varying = group.varying
    rows = [
        {"Rank": if_known(row.rank, "d")}
        | {name.capitalize(): row.choices_in_words[name] for name in varying}
        | _speed(row)
        | {"Share of best": if_known(row.relative_speed, ".0%"), "Remark": _remark(row)}
        for row in group.ran + group.failed
    ]
    return Table(rows, _TEXT)


def _in_full(group: LayoutGroup) -> Table:
    rows = [
        {
            "Rank": if_known(row.rank, "d"),
            "Layout": joined(
                *(f"{n} {value}" for n, value in row.choices_in_words.items() if value)
            ),
            "Runs": if_known(row.run_count, ","),
            "MFU": if_known(row.mfu, ".0%"),
            "Energy (kJ)": figure(row.job_energy_kj),
            "Spread over GPUs (°C)": if_known(row.temp_spread_c, ".0f"),
        }
        for row in group.ran + group.failed
    ]
    return Table(rows, _TEXT, "Each layout in full")


def _best_cells(row: Layout) -> Cells:
    return {
        "Workload": joined(row.workload, row.setup),
        "Hardware": configuration(row.accelerator_count, row.accelerator),
        "Layout": _in_brief(row),
        **_speed(row),
        "MFU": if_known(row.mfu, ".0%"),
        "Round": row.round or "",
        "Remark": "" if row.rank else _remark(row),
    }


def _in_brief(row: Layout) -> str:
    """The choices that were made, as in "tensor 4, pipeline 2, zero1"."""
    named = (
        f"{name.removesuffix(' parallel')} {value}".removeprefix("sharding ").removesuffix(" on")
        for name, value in row.choices_in_words.items()
        if value not in ("", "off") and name not in ("data parallel", "global batch")
        if value != "1" or name == "micro-batch"
    )
    return joined(*named) or "data parallel only"


def _speed(row: Layout) -> Cells:
    unit, value = speed_of(row)
    return dict.fromkeys(_SPEEDS, "") | {unit.capitalize(): figure(value)}


def _remark(row: Layout) -> str:
    if row.outcome != "success":
        return "out of memory" if row.outcome == "out_of_memory" else "failed"
    return joined(
        "not ranked" * (not row.rank),
        "tied with the best" * row.is_tied_with_best,
        row.failed_count and f"{counted(row.failed_count, 'run')} failed",
    )


def _effect_cells(row: LayoutEffect) -> Cells:
    return {
        "Choice": row.change_in_words,
        "Speed": change(row.effect),
        "95% interval": interval(row.effect_low, row.effect_high) if row.matches else "",
        "Pairs": str(row.matches),
        "Out of memory": f"{row.out_of_memory_count} of {counted(row.layout_count, 'layout')}",
    }
