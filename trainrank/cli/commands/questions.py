"""The commands that answer a question. Each imports its own answer, so that it starts quickly."""

from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.answers.options import Objective
from trainrank.cli.commands.options import (
    AcceleratorOption,
    ByOption,
    DetailsOption,
    FormatOption,
    HomeOption,
    RoundsOption,
    SourceOption,
    WorkloadArgument,
    WorkloadOption,
    keywords,
)
from trainrank.cli.render.output import Format, show

app = typer.Typer()

_RANKING_ROWS = 20


@app.command()
def rank(
    workload: WorkloadArgument = None,
    by: ByOption = Objective.BALANCED,
    accelerator: AcceleratorOption = None,
    vendor: Annotated[list[str] | None, typer.Option(help="Such as NVIDIA or AMD.")] = None,
    count: Annotated[list[str] | None, typer.Option(help="Such as 8, 4-16 or 64-.")] = None,
    rounds: RoundsOption = None,
    availability: Annotated[
        list[str] | None, typer.Option(help="available, cloud, on_premise, preview or research.")
    ] = None,
    division: Annotated[
        list[str] | None, typer.Option(help="closed (default), open or all.")
    ] = None,
    source: SourceOption = None,
    provider: Annotated[
        list[str] | None, typer.Option(help="Of an in-house result or, by cost, of the price.")
    ] = None,
    every_result: Annotated[
        bool, typer.Option("--all", help="Every result, not the best per accelerator and count.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=1, help="Rows to show. Default: 20 in a table, else all.")
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Rank the configurations of a workload. Filters take several values, between commas."""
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
        top=top or (_RANKING_ROWS if workload and output == Format.TABLE else None),
    )
    show(answer, output, draw_ranking, details=details)


@app.command()
def clusters(
    workload: WorkloadArgument = None,
    by: ByOption = Objective.BALANCED,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show what matters for a workload, and rank its clusters."""
    from trainrank.answers.clusters import clusters
    from trainrank.cli.render.clusters import draw_clusters

    answer = clusters(OpenHome.locate(home), workload, by=by)
    show(answer, output, draw_clusters, details=details)


@app.command()
def scaling(
    workload: WorkloadArgument = None,
    accelerator: AcceleratorOption = None,
    rounds: RoundsOption = None,
    source: SourceOption = None,
    setup: Annotated[
        list[str] | None, typer.Option(help="Part of an in-house curve's name, such as bf16.")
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
    show(answer, output, draw_scaling, details=details)


@app.command()
def explain(
    context: typer.Context,
    workload: Annotated[str | None, typer.Argument(help="Leave out to pool them all.")] = None,
    outcome: Annotated[
        str | None, typer.Option(help="throughput, time_to_train, samples_to_target or final_loss.")
    ] = None,
    terms: Annotated[
        list[str] | None,
        typer.Option(help="Columns to fit now, between commas; a:b adds their interaction."),
    ] = None,
    source: Annotated[str | None, typer.Option(help="mlperf or inhouse.")] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show what each hardware trait is worth, and what cannot be known."""
    from trainrank.answers.explain import explain
    from trainrank.cli.render.explain import draw_explanation

    show(
        explain(OpenHome.locate(home), **keywords(context), details=details),
        output,
        draw_explanation,
        details=details,
    )


@app.command()
def compare(
    first: Annotated[
        str | None, typer.Argument(help="A result, run, system or provider. None lists the gaps.")
    ] = None,
    second: Annotated[str | None, typer.Argument(help="Another. Default: its peers.")] = None,
    workload: WorkloadOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Explain why like hardware differs."""
    from trainrank.answers.compare import compare
    from trainrank.cli.render.compare import draw_comparison

    answer = compare(OpenHome.locate(home), first, second, workload=workload)
    show(answer, output, draw_comparison, details=details)


@app.command()
def health(
    run: Annotated[str | None, typer.Argument(help="Leave out to list the logged runs.")] = None,
    power: Annotated[
        str | None, typer.Option(help="Planned for each GPU, such as 700W. Default: as logged.")
    ] = None,
    limit: Annotated[float, typer.Option(min=1, max=150, help="In °C, to stay under.")] = 83,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show each GPU's heat, power and throttling, and what to expect at another power."""
    from trainrank.answers.health import health
    from trainrank.cli.render.health import draw_health

    answer = health(OpenHome.locate(home), run, power=power, limit=limit)
    show(answer, output, draw_health, details=details)


@app.command()
def power(
    workload: Annotated[str | None, typer.Argument(help="Leave out for all sweeps.")] = None,
    accelerator: AcceleratorOption = None,
    batch: Annotated[int | None, typer.Option(help="The sweep's global batch size.")] = None,
    sweep: Annotated[str | None, typer.Option(help="A sweep's id.")] = None,
    slowdown: Annotated[str, typer.Option(help="The most that you tolerate.")] = "5%",
    budget: Annotated[str | None, typer.Option(help="The facility's power, such as 500kW.")] = None,
    overhead: Annotated[
        str | None, typer.Option(help="Host and network power per accelerator, such as 400W.")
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
    show(answer, output, draw_power, details=details)


@app.command()
def layouts(
    workload: Annotated[str | None, typer.Argument(help="Leave out for all.")] = None,
    accelerator: AcceleratorOption = None,
    count: Annotated[list[str] | None, typer.Option(help="Such as 8, 4-16 or 64-.")] = None,
    setup: Annotated[list[str] | None, typer.Option(help="Part of a setup, such as bf16.")] = None,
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
    show(answer, output, draw_layouts, details=details)
