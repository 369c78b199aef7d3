"""The report's charts, without their data. The page fills in rows, titles, colours and sizes.

Colours are the style sheet's variables, so that a chart follows dark mode and print.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import altair as alt

_INK, _MUTED, _GRID = "var(--ink)", "var(--muted)", "var(--grid)"
# Shapes say the same as colours a second time. Their counts share no factor, so pairs differ.
_SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right"]
# The page puts the table's headings in their places.
_X, _Y = "{x}", "{y}"
_PADDING = 20

Drawing = alt.LayerChart | alt.FacetChart


@cache
def specifications() -> dict[str, dict[str, Any]]:
    drawings: tuple[Callable[[], Drawing], ...] = (front, scaling, points, ranges, multiples)
    return {draw.__name__: _styled(draw()).to_dict(validate=False) for draw in drawings}


def _styled(drawing: Drawing) -> Drawing:
    styled: Drawing = (
        drawing.properties(autosize={"type": "fit-x", "contains": "padding"})
        .configure(font="system-ui, sans-serif", background="transparent", aria=False)
        .configure_axis(
            labelFontSize=12,
            labelColor=_MUTED,
            labelOverlap="greedy",
            labelSeparation=8,
            titleFontSize=12,
            titleColor=_INK,
            gridColor=_GRID,
            domainColor=_MUTED,
            tickColor=_MUTED,
        )
        .configure_legend(
            orient="bottom",
            labelFontSize=12,
            labelColor=_INK,
            labelLimit=320,
            title=None,
            symbolOpacity=1,
            symbolLimit=0,
        )
        .configure_view(stroke=None)
    )
    return styled


def _rows() -> alt.Chart:
    return alt.Chart(alt.NamedData("rows"))


def _axis(title: str, kind: str = "linear", *, zero: bool = False, **scale: Any) -> dict[str, Any]:
    extent = {} if kind == "log" else {"zero": zero}
    return {
        "title": title,
        "scale": alt.Scale(type=kind, nice=False, padding=_PADDING, **extent, **scale),  # type: ignore[arg-type]
        "axis": alt.Axis(tickCount=5, format=",.6~r"),
    }


def _colour() -> alt.Color:
    return alt.Color("series:N", sort=None)


def _dots(base: alt.Chart) -> alt.Chart:
    dots: alt.Chart = base.mark_point(filled=True, size=70, opacity=0.9).properties(name="dots")
    shape = alt.Shape("series:N", sort=None, scale=alt.Scale(range=_SHAPES))
    return dots.encode(_colour(), shape, tooltip="tip:N")


def _rule(**position: str) -> alt.Chart:
    rule: alt.Chart = alt.Chart(alt.NamedData("rule")).mark_rule(color=_INK, strokeDash=[4, 3])
    return rule.encode(**position)


def _scatter(x: dict[str, Any], y: dict[str, Any], *, has_curves: bool = False) -> Drawing:
    base = _rows().encode(alt.X("x:Q", **x), alt.Y("y:Q", **y))
    on_line = base.transform_filter("datum.isOnLine")
    line = on_line.mark_line(color=_MUTED, strokeWidth=1.2)
    whiskers = base.mark_rule().encode(_colour(), y="low:Q", y2="high:Q")
    lines = [on_line.mark_line().encode(_colour()), whiskers] if has_curves else [line]
    rings = base.transform_filter("datum.isOwn").mark_point(size=240, color=_INK, opacity=1)
    return alt.layer(*lines, rings, _rule(y="value:Q"), _dots(base))


def front() -> Drawing:
    return _scatter(_axis(_X, "log"), _axis(_Y, "log"))


def scaling() -> Drawing:
    return _scatter(_axis(_X, "log", base=2), _axis(_Y, zero=True), has_curves=True)


def points() -> Drawing:
    return _scatter(_axis(_X), _axis(_Y))


def _intervals(x: dict[str, Any]) -> Drawing:
    """A line for each row, with its name above it: beside it, a phone has no room for both."""
    base = _rows().encode(alt.Y("place:O", axis=None, sort=None))
    whiskers = base.mark_rule(strokeWidth=3, strokeCap="round", opacity=0.55, yOffset=8)
    dots = _dots(base).encode(alt.X("x:Q", **x))
    dots.mark.yOffset = 8
    names = base.mark_text(align="left", dy=-8, color=_INK, fontSize=12, limit={"expr": "width"})
    return alt.layer(
        base.mark_rule(color=_GRID, yOffset=8).encode(x="x:Q", x2=alt.value(0)),
        _rule(x="value:Q"),
        whiskers.encode(_colour(), x="low:Q", x2="high:Q"),
        dots,
        names.encode(x=alt.value(0), text="name:N"),
    )


def ranges() -> Drawing:
    return _intervals(_axis(_X, zero=True))


def multiples() -> Drawing:
    return _intervals(_axis(_X, "log"))
