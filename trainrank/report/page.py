"""Puts report.html together: one file that needs no network."""

import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

import altair
import jinja2

from trainrank.answers.report_contents import ReportContents
from trainrank.report import blocks, charts
from trainrank.report.blocks import Chart, Section
from trainrank.report.evidence_sections import (
    backtest_section,
    coefficients_section,
    quality_section,
)
from trainrank.report.slowdown_section import slowdowns_section
from trainrank.report.tuning_sections import layouts_section, power_section, thermals_section
from trainrank.report.workload_sections import BEST_BY, workload_sections
from trainrank.text import configuration, counted, printable

_MOST_LEADERS = 3


def _printable(value: object) -> object:
    """Spells out control characters in any text, since the page may be piped to a terminal."""
    if isinstance(value, Mapping):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_printable, value))
    # Not its subclass Markup, which is the template's own.
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_printable,
)
_TEMPLATES.filters["identity"] = id


def render_report(report: ReportContents, earlier_page: Path | None) -> str:
    """The page as HTML. Its chart library is copied from an earlier page, if that has the same."""
    best, front, scaling, importance, gaps = workload_sections(report)
    sections = [
        slowdowns_section(report),
        front,
        scaling,
        importance,
        coefficients_section(report),
        gaps,
    ]
    later = (power_section, layouts_section, thermals_section, backtest_section, quality_section)
    sections += [draw(report) for draw in later]
    changes, drawn = report.overview.changes, _charts([best, *sections])
    leaders = [
        f"{row.workload}, {BEST_BY[row.objective].lower()}:"
        f" now {configuration(row.accelerator_count, row.accelerator)}."
        for row in changes.new_leaders
    ]
    return _TEMPLATES.get_template("page.html").render(
        report=report,
        best=best,
        sections=sections,
        freshness=_freshness(report),
        changed=[f"{changes.in_brief.capitalize()}.", *leaders[:_MOST_LEADERS]],
        blocks=blocks,
        numbers={id(chart): number for number, chart in enumerate(drawn)},
        data=_as_script(
            {"charts": charts.specifications(), "rows": _printable([c.rows for c in drawn])}
        ),
        vega_version=_vega_version(),
        vega=_earlier_vega(earlier_page) or _vega(),
    )


def _charts(sections: list[Section]) -> list[Chart]:
    views = (view for section in sections for view in (*section.views.values(), section.always))
    return [block for view in views for block in view if isinstance(block, Chart)]


def _freshness(report: ReportContents) -> list[str]:
    lines, fresh = [f"Published {report.created_at[:16].replace('T', ' ')} UTC."], report.freshness
    for last in report.rounds[-1:]:
        count = counted(fresh.public_count, "MLPerf® Training result")
        measured = f" (measured in {last.measured_at:%B %Y})" if last.measured_at else ""
        lines.append(f"{count}, up to round {last.round}{measured}.")
    newest = f", the last of {fresh.last_own_start:%Y-%m-%d}" if fresh.last_own_start else ""
    lines.append(f"{counted(fresh.own_count, 'in-house run')}{newest}.")
    if len(report.workloads) < report.workload_count:
        lines.append(
            f"This page has {len(report.workloads)} of {report.workload_count:,} workloads."
        )
    return lines + [printable(problem) for problem in report.source_problems]


def _as_script(value: object) -> str:
    """The value as JSON for a script element, which no text in it can end early."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _vega_version() -> str:
    return f"{altair.SCHEMA_VERSION}-{version('vl-convert-python')}"


def _earlier_vega(file: Path | None) -> str | None:
    """The Vega bundle in an earlier page: to make it anew takes two seconds."""
    page = file.read_text(encoding="utf-8", errors="replace") if file and file.is_file() else ""
    found = re.search(f'<script id="vega-{re.escape(_vega_version())}">(.*?)</script>', page, re.S)
    return found[1] if found else None


@cache
def _vega() -> str:
    import vl_convert

    # Its stubs ask for a snippet, though None gives the usual bundle.
    return vl_convert.javascript_bundle(None, altair.SCHEMA_VERSION.rpartition(".")[0])  # type: ignore[arg-type]
