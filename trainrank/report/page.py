"""Puts report.html together: one file that needs no network."""

from pathlib import Path

import jinja2

from trainrank.answers.report_contents import ReportContents
from trainrank.report import charts
from trainrank.report.blocks import Lead, Section
from trainrank.report.decision_sections import buying_section, serving_section, upgrades_section
from trainrank.report.difference_sections import gaps_section, importance_section
from trainrank.report.evidence_sections import backtest_section, coefficients_section
from trainrank.report.health_sections import hosts_section, slowdowns_section, thermals_section
from trainrank.report.packing import as_script, packed
from trainrank.report.plan_section import plan_section
from trainrank.report.quality_section import quality_section
from trainrank.report.tuning_sections import layouts_section, power_section
from trainrank.report.vega import vega_version
from trainrank.report.workload_sections import ranking_section, scaling_section
from trainrank.text import counted, listed, printable

# With Vega and the page's own code, that is under 5 MB.
_MOST_DATA_BYTES = 3_900_000
_MOST_PROBLEMS = 10
_SECTIONS_AFTER_THE_PLANNER = (
    *(serving_section, buying_section, upgrades_section),
    *(slowdowns_section, hosts_section, thermals_section, power_section, layouts_section),
    *(ranking_section, scaling_section, importance_section, gaps_section),
    *(coefficients_section, backtest_section, quality_section),
)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_report(report: ReportContents, vega_script: str) -> str:
    """The page as HTML, with the chart library in it."""
    sections = [plan_section(report.grid), *(draw(report) for draw in _SECTIONS_AFTER_THE_PLANNER)]
    return _TEMPLATES.get_template("page.html").render(
        report=report,
        sections=sections,
        freshness=_freshness(report),
        alerts=_alerts(report),
        problems=list(map(printable, report.source_problems[:_MOST_PROBLEMS])),
        leads={section.id: printable(_lead(section)) for section in sections},
        data=packed(sections, _MOST_DATA_BYTES),
        charts=as_script(charts.specifications()),
        vega_version=vega_version(),
        vega=vega_script,
    )


def _freshness(report: ReportContents) -> str:
    fresh, sources = report.freshness, []
    for last in report.rounds[-1:]:
        measured = f", measured in {last.measured_at:%B %Y}" if last.measured_at else ""
        count = counted(fresh.public_count, "MLPerf® Training result")
        sources.append(f"{count} (up to round {last.round}{measured})")
    newest = f" (the last of {fresh.last_own_start:%Y-%m-%d})" if fresh.last_own_start else ""
    own = f"{counted(fresh.own_count, 'run')} of your own{newest}"
    sources.append(own if fresh.own_count else "no run of your own")
    return f"Published {report.created_at[:16].replace('T', ' ')} UTC, from {listed(sources)}."


def _alerts(report: ReportContents) -> dict[str, str]:
    """What needs attention, by the section that tells of it."""
    hot = sum(any(gpu.faults for gpu in gpus) for gpus in report.gpus_by_run.values())
    counts = {
        "slowdowns": (len(report.overview.slowdowns), "slowdown", ""),
        "hosts": (len(report.host_faults), "fault", " on hosts"),
        "thermals": (hot, "run", " with a faulty GPU"),
    }
    return {
        key: counted(count, noun) + rest for key, (count, noun, rest) in counts.items() if count
    }


def _lead(section: Section) -> str:
    """The first sentence of a section as it opens, for a viewer that runs no scripts."""
    usual = tuple(one.usual or next(iter(one.options), "") for one in section.pickers)
    first = next(iter([*section.views.get(usual, ()), *section.always]), "")
    return first.text if isinstance(first, Lead) else first if isinstance(first, str) else ""
