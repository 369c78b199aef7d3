"""The commands that ask about what was measured."""

from typing import Any

import click

from trainrank.cli.commands.options import (
    ACCELERATORS,
    BY,
    COUNTS,
    ROUNDS,
    SHARED,
    SOURCES,
    argument,
    flag,
    option,
    several,
)
from trainrank.cli.group import app
from trainrank.cli.render.output import Format
from trainrank.cli.render.screen import MOST_DETAILED_ROWS
from trainrank.cli.show import ask, show

_WORKLOAD = argument("workload", "A benchmark or a workload of yours. Leave out to list them.")


@app.command()
@_WORKLOAD
@BY
@ACCELERATORS
@several("--vendor", "Only these makers, as in NVIDIA,AMD.")
@COUNTS
@ROUNDS
@several(
    "--availability", "Only systems that are available, cloud, on_premise, preview or research."
)
@several("--division", "MLPerf's division: closed (default, same model for all), open or all.")
@SOURCES
@several("--provider", "Only your runs at these providers or, by cost, their prices.")
@flag("--all", "Every result, not the best per accelerator and count.")
@option(
    "--top",
    "How many rows to show. Default: a screenful, or all for csv and json.",
    "N",
    type=click.IntRange(min=1),
)
@SHARED
def rank(top: int | None, **options: Any) -> None:
    """Rank the measured configurations of a workload, or list the workloads."""
    from trainrank.answers.rank import rank
    from trainrank.cli.render.rank import draw_ranking

    if options["workload"] and options["format"] == Format.TABLE:
        top = top or MOST_DETAILED_ROWS
    show(ask(rank, options, top=top), draw_ranking)


@app.command()
@_WORKLOAD
@BY
@SHARED
def clusters(**options: Any) -> None:
    """Group similar systems and rank the groups, and show what matters most for speed."""
    from trainrank.answers.clusters import clusters
    from trainrank.cli.render.clusters import draw_clusters

    show(ask(clusters, options), draw_clusters)


@app.command()
@_WORKLOAD
@ACCELERATORS
@ROUNDS
@SOURCES
@several("--setup", "Only your runs whose setup has these words, as in bf16.")
@option("--from", "Compare with this count, not the smallest.", "N", type=click.IntRange(min=1))
@SHARED
def scaling(**options: Any) -> None:
    """Show where more accelerators stop paying."""
    from trainrank.answers.scaling import scaling
    from trainrank.cli.render.scaling import draw_scaling

    show(ask(scaling, options), draw_scaling)


@app.command()
@argument("workload", "A workload. Leave out to use all together.")
@option("--outcome", "What to explain: throughput, time_to_train, samples_to_target or final_loss.")
@several("--terms", "Fit a regression on these columns; a:b adds their interaction.")
@option("--source", "Public results (mlperf) or yours (inhouse).")
@SHARED
def explain(**options: Any) -> None:
    """Show what each hardware trait is worth, and what cannot be known."""
    from trainrank.answers.explain import explain
    from trainrank.cli.render.explain import draw_explanation

    show(ask(explain, options, details=options["details"]), draw_explanation)


@app.command()
@argument("first", "A result, run, system or provider. Leave out to list gaps.")
@argument("second", "The one to compare it with. Default: its peers.")
@option("--workload", "Only this workload.", "NAME")
@SHARED
def compare(**options: Any) -> None:
    """Explain why two results on the same kind of hardware differ in speed."""
    from trainrank.answers.compare import compare
    from trainrank.cli.render.compare import draw_comparison

    show(ask(compare, options), draw_comparison)


@app.command()
@argument("run", "A run with telemetry. Leave out to list them.")
@option("--power", "The power planned for each GPU, as in 700W. Default: as logged.", "POWER")
@option(
    "--limit",
    "The temperature to stay under, in °C.",
    "N",
    type=click.FloatRange(1, 150),
    default=83,
)
@SHARED
def health(**options: Any) -> None:
    """Show each GPU's heat, power and throttling, and what to expect at another power."""
    from trainrank.answers.health import health
    from trainrank.cli.render.health import draw_health

    show(ask(health, options), draw_health)


@app.command()
@argument("workload", "A workload that you ran at several caps. Leave out for all.")
@ACCELERATORS
@option("--batch", "Only the runs with this global batch size.", "N", type=int)
@option("--sweep", "Only this sweep: one job at several caps or clocks.", "ID")
@option("--slowdown", "The most slowdown that you accept, as in 5%.", "SHARE", default="5%")
@option("--budget", "The power that you have in all, as in 500kW.", "POWER")
@option("--overhead", "Host and network power per accelerator, as in 400W.", "POWER")
@SHARED
def power(**options: Any) -> None:
    """Show what a power cap or a clock costs in time, and saves in energy."""
    from trainrank.answers.power import power
    from trainrank.cli.render.power import draw_power

    show(ask(power, options), draw_power)


@app.command()
@argument("workload", "A workload. Leave out for all.")
@ACCELERATORS
@COUNTS
@several("--setup", "Only runs whose setup has these words, as in bf16.")
@SOURCES
@SHARED
def layouts(**options: Any) -> None:
    """Rank parallel layouts, and show what each choice is worth."""
    from trainrank.answers.layouts import layouts
    from trainrank.cli.render.layouts import draw_layouts

    show(ask(layouts, options), draw_layouts)
