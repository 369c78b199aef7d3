"""The commands that answer a question. Each imports its own answer, so that it starts quickly."""

from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.answers.options import Objective
from trainrank.cli.commands.options import (
    AcceleratorOption,
    ByOption,
    CountsOption,
    DetailsOption,
    FormatOption,
    HomeOption,
    RoundsOption,
    SourceOption,
    WorkloadArgument,
    WorkloadOption,
    keywords,
    names_option,
    text_option,
)
from trainrank.cli.render.output import Format
from trainrank.cli.render.screen import MOST_DETAILED_ROWS
from trainrank.cli.show import show

app = typer.Typer()


@app.command()
def rank(
    context: typer.Context,
    workload: WorkloadArgument = None,
    by: ByOption = Objective.BALANCED,
    accelerator: AcceleratorOption = None,
    vendor: Annotated[
        list[str] | None, names_option("Only these makers, as in NVIDIA,AMD.")
    ] = None,
    count: CountsOption = None,
    rounds: RoundsOption = None,
    availability: Annotated[
        list[str] | None,
        names_option("Only systems that are available, cloud, on_premise, preview or research."),
    ] = None,
    division: Annotated[
        list[str] | None,
        names_option("MLPerf's division: closed (default, same model for all), open or all."),
    ] = None,
    source: SourceOption = None,
    provider: Annotated[
        list[str] | None,
        names_option("Only your runs at these providers or, by cost, their prices."),
    ] = None,
    every_result: Annotated[
        bool, typer.Option("--all", help="Every result, not the best per accelerator and count.")
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, help="How many rows to show. Default: a screenful, or all for csv and json."
        ),
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Rank the measured configurations of a workload, or list the workloads."""
    from trainrank.answers.rank import rank
    from trainrank.cli.render.rank import draw_ranking

    answer = rank(
        OpenHome.locate(home),
        workload,
        by=by,
        accelerator=accelerator,
        vendor=vendor,
        count=count,
        round=rounds,
        availability=availability,
        division=division,
        source=source,
        provider=provider,
        all=every_result,
        top=top or (MOST_DETAILED_ROWS if workload and output == Format.TABLE else None),
    )
    show(context, answer, draw_ranking)


@app.command()
def clusters(
    context: typer.Context,
    workload: WorkloadArgument = None,
    by: ByOption = Objective.BALANCED,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Group similar systems and rank the groups, and show what matters most for speed."""
    from trainrank.answers.clusters import clusters
    from trainrank.cli.render.clusters import draw_clusters

    answer = clusters(OpenHome.locate(home), workload, by=by)
    show(context, answer, draw_clusters)


@app.command()
def scaling(
    context: typer.Context,
    workload: WorkloadArgument = None,
    accelerator: AcceleratorOption = None,
    rounds: RoundsOption = None,
    source: SourceOption = None,
    setup: Annotated[
        list[str] | None, names_option("Only your runs whose setup has these words, as in bf16.")
    ] = None,
    base: Annotated[
        int | None, typer.Option("--from", min=1, help="Compare with this count, not the smallest.")
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show where more accelerators stop paying."""
    from trainrank.answers.scaling import scaling
    from trainrank.cli.render.scaling import draw_scaling

    answer = scaling(
        OpenHome.locate(home),
        workload,
        accelerator=accelerator,
        round=rounds,
        source=source,
        setup=setup,
        from_=base,
    )
    show(context, answer, draw_scaling)


@app.command()
def explain(
    context: typer.Context,
    workload: Annotated[
        str | None, typer.Argument(help="A workload. Leave out to use all together.")
    ] = None,
    outcome: Annotated[
        str | None,
        text_option("What to explain: throughput, time_to_train, samples_to_target or final_loss."),
    ] = None,
    terms: Annotated[
        list[str] | None,
        names_option("Fit a regression on these columns; a:b adds their interaction."),
    ] = None,
    source: Annotated[
        str | None, text_option("Public results (mlperf) or yours (inhouse).")
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show what each hardware trait is worth, and what cannot be known."""
    from trainrank.answers.explain import explain
    from trainrank.cli.render.explain import draw_explanation

    show(
        context,
        explain(OpenHome.locate(home), **keywords(context), details=details),
        draw_explanation,
    )


@app.command()
def compare(
    context: typer.Context,
    first: Annotated[
        str | None,
        typer.Argument(help="A result, run, system or provider. Leave out to list gaps."),
    ] = None,
    second: Annotated[
        str | None, typer.Argument(help="The one to compare it with. Default: its peers.")
    ] = None,
    workload: WorkloadOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Explain why two results on the same kind of hardware differ in speed."""
    from trainrank.answers.compare import compare
    from trainrank.cli.render.compare import draw_comparison

    answer = compare(OpenHome.locate(home), first, second, workload=workload)
    show(context, answer, draw_comparison)


@app.command()
def health(
    context: typer.Context,
    run: Annotated[
        str | None, typer.Argument(help="A run with telemetry. Leave out to list them.")
    ] = None,
    power: Annotated[
        str | None,
        text_option("The power planned for each GPU, as in 700W. Default: as logged.", "POWER"),
    ] = None,
    limit: Annotated[
        float, typer.Option(min=1, max=150, help="The temperature to stay under, in °C.")
    ] = 83,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show each GPU's heat, power and throttling, and what to expect at another power."""
    from trainrank.answers.health import health
    from trainrank.cli.render.health import draw_health

    answer = health(OpenHome.locate(home), run, power=power, limit=limit)
    show(context, answer, draw_health)


@app.command()
def power(
    context: typer.Context,
    workload: Annotated[
        str | None,
        typer.Argument(help="A workload that you ran at several caps. Leave out for all."),
    ] = None,
    accelerator: AcceleratorOption = None,
    batch: Annotated[
        int | None, typer.Option(help="Only the runs with this global batch size.")
    ] = None,
    sweep: Annotated[
        str | None, text_option("Only this sweep: one job at several caps or clocks.", "ID")
    ] = None,
    slowdown: Annotated[
        str, text_option("The most slowdown that you accept, as in 5%.", "SHARE")
    ] = "5%",
    budget: Annotated[
        str | None, text_option("The power that you have in all, as in 500kW.", "POWER")
    ] = None,
    overhead: Annotated[
        str | None, text_option("Host and network power per accelerator, as in 400W.", "POWER")
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show what a power cap or a clock costs in time, and saves in energy."""
    from trainrank.answers.power import power
    from trainrank.cli.render.power import draw_power

    answer = power(
        OpenHome.locate(home),
        workload,
        accelerator=accelerator,
        batch=batch,
        sweep=sweep,
        slowdown=slowdown,
        budget=budget,
        overhead=overhead,
    )
    show(context, answer, draw_power)


@app.command()
def layouts(
    context: typer.Context,
    workload: Annotated[str | None, typer.Argument(help="A workload. Leave out for all.")] = None,
    accelerator: AcceleratorOption = None,
    count: CountsOption = None,
    setup: Annotated[
        list[str] | None, names_option("Only runs whose setup has these words, as in bf16.")
    ] = None,
    source: SourceOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Rank parallel layouts, and show what each choice is worth."""
    from trainrank.answers.layouts import layouts
    from trainrank.cli.render.layouts import draw_layouts

    answer = layouts(
        OpenHome.locate(home),
        workload,
        accelerator=accelerator,
        count=count,
        setup=setup,
        source=source,
    )
    show(context, answer, draw_layouts)
