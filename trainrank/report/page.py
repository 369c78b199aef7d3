"""Puts report.html together: one file that needs no network."""

import json
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

import altair
import jinja2

from trainrank.report import blocks, charts
from trainrank.report.blocks import Chart, Section
from trainrank.report.choosing import BEST_BY, workload_sections
from trainrank.report.evidence import backtest_section, coefficients_section, quality_section
from trainrank.report.levers import layouts_section, power_section, thermals_section
from trainrank.report.summaries import changes_in_brief, headline_workload
from trainrank.rounds import round_order
from trainrank.text import configuration, counted, printable
from trainrank.warehouse.publications import REPORT, Publication

_MOST_WORKLOADS = 150
_MOST_LEADERS = 3
_WORKLOADS = f"""
    from workloads
    order by
        workload = $first desc, {round_order("last_round")} desc nulls last,
        result_count desc, workload
    limit {_MOST_WORKLOADS}
"""
_FRESHNESS = f"""
    select
        (select arg_max(round, {round_order("round")}) from rounds) as last_round,
        (select strftime(max(measured_at), '%B %Y') from rounds) as measured,
        (select count(*) from results where is_verified) as public_count,
        (select count(*) from inhouse_runs) as own_count,
        (select strftime(max(started_at), '%Y-%m-%d') from inhouse_runs) as last_own,
        (select count(*) from workloads) as workload_count
"""
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["identity"] = id


def render_report(publication: Publication, previous: Publication | None) -> str:
    with publication.connect():
        workloads = publication.rows(_WORKLOADS, {"first": headline_workload(publication)})
        best, front, scaling, importance, gaps = workload_sections(publication, workloads)
        sections = [front, scaling, importance, coefficients_section(publication), gaps]
        sections += [
            build(publication)
            for build in (power_section, layouts_section, thermals_section, backtest_section)
        ]
        sections.append(quality_section(publication))
        freshness = _freshness(publication, len(workloads))
    changes, drawn = publication.manifest["changes"], _charts([best, *sections])
    leaders = [
        f"{row['workload']}, {BEST_BY[row['objective']].lower()}: now {configuration(row)}."
        for row in sorted(changes["new_leaders"], key=lambda row: row["objective"] != "balanced")
        if changes["since"]
    ]
    return _TEMPLATES.get_template("page.html").render(
        manifest=publication.manifest,
        workloads=workloads,
        best=best,
        sections=sections,
        freshness=freshness,
        changed=[f"{changes_in_brief(changes).capitalize()}.", *leaders[:_MOST_LEADERS]],
        blocks=blocks,
        numbers={id(chart): number for number, chart in enumerate(drawn)},
        data=_as_script({"charts": charts.specifications(), "rows": [c.rows for c in drawn]}),
        vega_version=_vega_version(),
        vega=_earlier_vega(previous) or _vega(),
    )


def _charts(sections: list[Section]) -> list[Chart]:
    views = (view for section in sections for view in (*section.views.values(), section.always))
    return [block for view in views for block in view if isinstance(block, Chart)]


def _freshness(publication: Publication, shown: int) -> list[str]:
    (row,), manifest = publication.rows(_FRESHNESS), publication.manifest
    lines = [f"Published {manifest['created_at'][:16].replace('T', ' ')} UTC."]
    if row["last_round"]:
        count = counted(row["public_count"], "MLPerf® Training result")
        lines.append(f"{count}, up to round {row['last_round']} (measured in {row['measured']}).")
    last = f", the last of {row['last_own']}" if row["last_own"] else ""
    lines.append(f"{counted(row['own_count'], 'in-house run')}{last}.")
    if shown < row["workload_count"]:
        lines.append(f"This page has {shown} of {row['workload_count']:,} workloads.")
    return lines + [printable(problem) for problem in manifest["source_problems"]]


def _as_script(value: object) -> str:
    """JSON that no text in it can end early."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _vega_version() -> str:
    return f"{altair.SCHEMA_VERSION}-{version('vl-convert-python')}"


def _earlier_vega(previous: Publication | None) -> str | None:
    """Bundling it anew takes two seconds."""
    file = previous and previous.folder / REPORT
    page = file.read_text(encoding="utf-8", errors="replace") if file and file.is_file() else ""
    found = re.search(f'<script id="vega-{re.escape(_vega_version())}">(.*?)</script>', page, re.S)
    return found[1] if found else None


@cache
def _vega() -> str:
    import vl_convert

    # Its stubs ask for a snippet, though None gives the usual bundle.
    return vl_convert.javascript_bundle(None, altair.SCHEMA_VERSION.rpartition(".")[0])  # type: ignore[arg-type]
