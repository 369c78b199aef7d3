"""The report's charts, without their data. The page fills in the rows that each one shows."""

from collections.abc import Callable
from functools import cache
from typing import Any

import altair as alt

# Okabe and Ito's, which colour-blind readers tell apart; shapes say the same a second time.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PALETTE = [BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", VERMILION, "#8C7A00", "#555555"]
SHAPES = ["circle", "square", "triangle-up", "cross", "triangle-down", "triangle-right"]
GREY, BLACK = "#8A8F98", "#111111"
# The page puts the job's name in its place.
_JOB = "{job}"
_HEIGHT = 320

Drawing = alt.Chart | alt.LayerChart | alt.FacetChart


@cache
def specifications() -> dict[str, dict[str, Any]]:
    drawings: tuple[Callable[[], Drawing], ...] = (
        *(front, scaling, importance, coefficients, intervals, sweep, layouts, thermals),
        *(backtest, rounds, slowdown),
    )
    return {draw.__name__: _styled(draw()).to_dict(validate=False) for draw in drawings}


def _styled(drawing: Drawing) -> Drawing:
    styled: Drawing = (
        drawing.properties(width="container", autosize={"type": "fit-x", "contains": "padding"})
        .configure(font="system-ui, sans-serif", background="transparent")
        .configure_axis(
            labelFontSize=12, titleFontSize=12, gridColor="#E9EBEE", labelLimit=260, tickCount=6
        )
        .configure_legend(
            orient="bottom",
            labelFontSize=12,
            labelLimit=300,
            columns=3,
            title=None,
            symbolOpacity=1,
        )
        .configure_view(stroke=None)
    )
    return styled


def _rows(height: int | None = _HEIGHT) -> alt.Chart:
    """A base chart on the rows that the page fills in. Without a height, its bars set one."""
    return alt.Chart(alt.NamedData("rows"), height=height or alt.Undefined)


def _log(title: str, **axis: Any) -> dict[str, Any]:
    scale = alt.Scale(type="log", nice=False, padding=14)
    return {
        "title": title,
        "scale": scale,
        "axis": alt.Axis(tickCount=5, labelOverlap=True, **axis),
    }


def _series(field: str) -> dict[str, Any]:
    return {
        "color": alt.Color(f"{field}:N", scale=alt.Scale(range=PALETTE), sort=None),
        "shape": alt.Shape(f"{field}:N", scale=alt.Scale(range=SHAPES), sort=None),
    }


def _points(base: alt.Chart, **mark: Any) -> alt.Chart:
    """Point marks with each row's `tip` as the tooltip, and its `url`, if any, as the link."""
    usual: dict[str, Any] = {"filled": True, "size": 70, "opacity": 0.85}
    points: alt.Chart = base.mark_point(**usual | mark)
    return points.encode(tooltip="tip:N", href="url:N")


def _only(condition: str, opacity: float = 1) -> Any:
    """An opacity that hides other rows. A filter could leave a layer empty, of which Vega warns."""
    return alt.when(condition).then(alt.value(opacity)).otherwise(alt.value(0))


def _rule_at(axis: str, value: float) -> alt.Chart:
    rule: alt.Chart = alt.Chart(alt.InlineData([{}])).mark_rule(color=BLACK, strokeDash=[4, 3])
    return rule.encode(**{axis: alt.datum(value)})


def front() -> Drawing:
    base = _rows(380).encode(
        alt.X("minutes:Q", **_log(f"Minutes {_JOB}")),
        alt.Y("effort:Q", **_log("Accelerator-minutes")),
    )
    line = base.transform_filter("datum.is_pareto").mark_line(color=BLACK, strokeWidth=1.5)
    own = base.mark_point(size=260, color=BLACK, shape="diamond").encode(
        opacity=_only("datum.is_own")
    )
    return alt.layer(line, own, _points(base).encode(**_series("cluster")))


def scaling() -> Drawing:
    base = _rows().encode(
        alt.X("count:Q", **_log("Accelerators")).scale(type="log", base=2, padding=14, nice=False),
        alt.Y("efficiency:Q", title="Efficiency kept", axis=alt.Axis(format="%")),
        _series("curve")["color"],
    )
    knee = base.mark_rule(strokeWidth=11, strokeCap="round").encode(
        x2="knee_count:Q",
        y2="knee_efficiency:Q",
        opacity=_only("datum.knee_count > datum.count", 0.25),
    )
    noise = base.mark_rule().encode(y="low:Q", y2="high:Q")
    limit = _rows().mark_rule(color=BLACK, strokeDash=[4, 3]).encode(y="mean(threshold):Q")
    return alt.layer(limit, knee, base.mark_line(), noise, _points(base))


def importance() -> Drawing:
    base = _rows(None).encode(alt.Y("label:N", title=None, sort=None), tooltip="tip:N")
    title = "Rise in error when shuffled (log²)"
    bars = base.mark_bar(color=BLUE).encode(alt.X("value:Q", title=title))
    return alt.layer(bars, base.mark_rule(color=BLACK).encode(x="low:Q", x2="high:Q"))


def _whiskers(x: alt.X, domain: list[str], colours: list[str], null: float) -> Drawing:
    base = _rows(None).encode(
        alt.Y("label:N", title=None, sort=None),
        alt.Color("kind:N", scale=alt.Scale(domain=domain, range=colours)),
    )
    whiskers = base.mark_rule(strokeWidth=2, clip=True).encode(
        x="low:Q", x2="high:Q", tooltip="tip:N"
    )
    shape = alt.Shape("kind:N", scale=alt.Scale(domain=domain, range=SHAPES))
    return alt.layer(
        _rule_at("x", null), whiskers, _points(base, opacity=1, clip=True).encode(x, shape)
    )


def coefficients() -> Drawing:
    axis = alt.Axis(values=[0.25, 0.5, 1, 2, 4], labelExpr="datum.value + '×'")
    scale = alt.Scale(type="log", domain=[0.25, 4], clamp=True, nice=False)
    x = alt.X("value:Q", title="Outcome, as a multiple", scale=scale, axis=axis)
    return _whiskers(x, ["supported", "inconclusive"], [BLUE, GREY], 1)


def intervals() -> Drawing:
    x = alt.X("value:Q", title="Change in time", axis=alt.Axis(format="+%", tickCount=5))
    return _whiskers(x, ["faster", "slower", "may be none"], [BLUE, VERMILION, GREY], 0)


def sweep() -> Drawing:
    base = _rows().encode(
        alt.X(
            "slowdown:Q", title="More time", axis=alt.Axis(format="+%"), scale=alt.Scale(padding=20)
        ),
        alt.Y(
            "saving:Q", title="Energy saved", axis=alt.Axis(format="%"), scale=alt.Scale(padding=20)
        ),
    )
    names = base.transform_filter("datum.is_named").mark_text(dy=-12).encode(text="setting:N")
    line = base.mark_line(color=GREY, strokeWidth=1).encode(order="place:Q")
    return alt.layer(line, _points(base).encode(**_series("kind")), names)


def layouts() -> Drawing:
    base = _rows(None).encode(alt.Y("label:N", title=None, sort=None), tooltip="tip:N")
    x = alt.X("value:Q", title="Speed, of the best", axis=alt.Axis(format="%"))
    notes = base.mark_text(align="left", dx=4, color=VERMILION).encode(
        x=alt.value(0), text="note:N"
    )
    return alt.layer(base.mark_bar(color=BLUE).encode(x), notes)


def thermals() -> Drawing:
    base = _rows().encode(
        alt.X("watts:Q", title="Power while busy (W)"),
        alt.Y(
            "celsius:Q",
            title="Temperature while busy (°C)",
            scale=alt.Scale(zero=False, padding=20),
        ),
    )
    domain = ["no fault", "fault"]
    points = _points(base, size=110).encode(
        alt.Color("kind:N", scale=alt.Scale(domain=domain, range=[BLUE, VERMILION])),
        alt.Shape("kind:N", scale=alt.Scale(domain=domain, range=["circle", "triangle-up"])),
    )
    return alt.layer(points, base.mark_text(dy=-12).encode(text="name:N"))


def slowdown() -> Drawing:
    base = _rows(240).encode(
        alt.X(
            "day:Q", title="Days since the first slow run", scale=alt.Scale(padding=14, nice=False)
        ),
        alt.Color("kind:N", scale=alt.Scale(domain=["before", "since"], range=[BLUE, VERMILION])),
    )
    y = alt.Y("value:Q", title="Speed, against before", axis=alt.Axis(format="+%"))
    shape = alt.Shape("kind:N", scale=alt.Scale(domain=["before", "since"], range=SHAPES))
    return alt.layer(_points(base).encode(y, shape), base.mark_line().encode(y="level:Q"))


def backtest() -> Drawing:
    ratios = alt.Axis(values=[0.25, 0.5, 0.8, 1, 1.25, 2, 4], labelExpr="datum.value + '×'")
    points = _points(_rows(), size=40, opacity=0.7).encode(
        alt.X("minutes:Q", **_log("Measured minutes")),
        alt.Y(
            "ratio:Q",
            title="Predicted over measured",
            scale=alt.Scale(type="log", nice=False, padding=10),
            axis=ratios,
        ),
        **_series("kind"),
    )
    return alt.layer(points, _rule_at("y", 1))


def rounds() -> Drawing:
    bars: alt.Chart = _rows(200).mark_bar(color=BLUE)
    x = alt.X("round:N", title="Round", sort=None, axis=alt.Axis(labelAngle=0, labelOverlap=True))
    return bars.encode(x, alt.Y("results:Q", title="Results"), tooltip="tip:N")
