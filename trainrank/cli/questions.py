"""The commands that answer a question from the latest publication."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import duckdb
import typer

from trainrank.cli.filters import Filters, parts
from trainrank.cli.options import (
    AcceleratorOption,
    ByOption,
    FormatOption,
    HomeOption,
    OneWorkloadArgument,
    RoundsOption,
    SamplesOption,
    SourceOption,
    TokensOption,
    WorkloadArgument,
    WorkloadOption,
)
from trainrank.cli.output import Format, tell
from trainrank.cli.rank import Objective, show_ranking
from trainrank.cli.workloads import list_workloads
from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.version import code_hash
from trainrank.warehouse.publications import Publication, require_publication

app = typer.Typer()


@contextmanager
def _latest(home: Path | None) -> Iterator[Publication]:
    publication = require_publication(Home.locate(home))
    try:
        with publication.connect():
            yield publication
    except (duckdb.CatalogException, duckdb.BinderException, KeyError) as error:
        # Between an upgrade and the next run, a table or a column may be missing.
        if publication.manifest["versions"]["code_sha256"] == code_hash():
            raise
        raise UserError(
            "Another version of trainrank published this. Renew it: trainrank run"
        ) from error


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
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Rank the configurations of a workload. Filters take several values, between commas."""
    typed = (accelerator, vendor, count, rounds, availability, division, source, provider)
    filters = Filters(*(values or [] for values in typed))
    with _latest(home) as publication:
        if workload is None:
            list_workloads(publication, output, top)
            if str(filters) or by != Objective.BALANCED:
                tell("These are all workloads. --by and the filters apply once you name one.")
        else:
            show_ranking(
                publication, workload, by, filters, output, every_result=every_result, top=top
            )


@app.command()
def clusters(
    workload: WorkloadArgument = None,
    by: ByOption = Objective.BALANCED,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show what matters for a workload, and rank its clusters."""
    from trainrank.cli.clusters import show_clusters

    with _latest(home) as publication:
        if workload is None:
            list_workloads(publication, output)
        else:
            show_clusters(publication, workload, by, output)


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
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show where more accelerators stop paying."""
    from trainrank.cli.scaling import show_scaling

    filters = Filters(
        accelerator=accelerator or [], round=rounds or [], source=source or [], setup=setup or []
    )
    with _latest(home) as publication:
        if workload is None:
            list_workloads(publication, output)
        else:
            show_scaling(publication, workload, filters, output, base)


@app.command()
def explain(
    workload: Annotated[str | None, typer.Argument(help="Leave out to pool them all.")] = None,
    outcome: Annotated[
        str | None, typer.Option(help="throughput, time_to_train, samples_to_target or final_loss.")
    ] = None,
    terms: Annotated[
        list[str] | None,
        typer.Option(help="Columns to fit now, between commas; a:b adds their interaction."),
    ] = None,
    source: Annotated[str | None, typer.Option(help="mlperf or inhouse.")] = None,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show what each hardware trait is worth, and what cannot be known."""
    from trainrank.cli.explain import show_explanation

    with _latest(home) as publication:
        show_explanation(publication, workload, outcome, source, terms or [], output)


@app.command()
def predict(
    workload: OneWorkloadArgument,
    accelerator: Annotated[list[str], typer.Option(help="Any in the catalog, between commas.")],
    count: Annotated[list[str], typer.Option(help="Such as 64, or 8,16,32.")],
    tokens: TokensOption = None,
    samples: SamplesOption = None,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Predict the time to train, with a 90% interval."""
    from trainrank.cli.predict import show_predictions
    from trainrank.cli.training import find_training

    with _latest(home) as publication:
        training = find_training(publication, workload, tokens, samples)
        show_predictions(training, parts(accelerator), parts(count), output)


@app.command()
def plan(
    workload: OneWorkloadArgument,
    deadline: Annotated[str | None, typer.Option(help="Such as 90min, 36h or 2d.")] = None,
    budget: Annotated[str | None, typer.Option(help="In the currency of your prices.")] = None,
    power: Annotated[str | None, typer.Option(help="For the accelerators, such as 40kW.")] = None,
    accelerator: Annotated[
        list[str] | None,
        typer.Option(help="Those on offer. Default: the priced, else the measured."),
    ] = None,
    provider: Annotated[list[str] | None, typer.Option(help="Only at their prices.")] = None,
    tokens: TokensOption = None,
    samples: SamplesOption = None,
    parameters: Annotated[str | None, typer.Option(help="To check memory, such as 70B.")] = None,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """List the cheapest configurations that meet a deadline, a budget and a power limit."""
    from trainrank.cli.plan import prices_on_offer, show_plan
    from trainrank.cli.training import find_training
    from trainrank.models.planning.requirements import Limits
    from trainrank.parsing import amounts

    limits = Limits(
        None if deadline is None else amounts.minutes("--deadline", deadline),
        None if budget is None else amounts.amount("--budget", budget),
        None if power is None else amounts.kilowatts("--power", power),
    )
    size = None if parameters is None else amounts.amount("--parameters", parameters)
    with _latest(home) as publication:
        training = find_training(publication, workload, tokens, samples)
        prices = prices_on_offer(publication, provider or [], budget)
        show_plan(training, limits, parts(accelerator), prices, size, output)


@app.command()
def compare(
    first: Annotated[
        str | None, typer.Argument(help="A result, run, system or provider. None lists the gaps.")
    ] = None,
    second: Annotated[str | None, typer.Argument(help="Another. Default: its peers.")] = None,
    workload: WorkloadOption = None,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Explain why like hardware differs."""
    from trainrank.cli.compare import show_comparison

    with _latest(home) as publication:
        names = [name for name in (first, second) if name is not None]
        show_comparison(publication, names, workload, output)


@app.command()
def health(
    run: Annotated[str | None, typer.Argument(help="Leave out to list the logged runs.")] = None,
    power: Annotated[
        str | None, typer.Option(help="Planned for each GPU, such as 700W. Default: as logged.")
    ] = None,
    limit: Annotated[float, typer.Option(min=1, max=150, help="In °C, to stay under.")] = 83,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show each GPU's heat, power and throttling, and what to expect at another power."""
    from trainrank.cli.health import show_health
    from trainrank.parsing import amounts

    power_w = None if power is None else amounts.watts("--power", power)
    with _latest(home) as publication:
        show_health(publication, run, power_w, limit, output)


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
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show what a power cap or a clock costs in time, and saves in energy."""
    from trainrank.cli.power import show_power
    from trainrank.models.power.budget import Terms
    from trainrank.parsing import amounts

    terms = Terms(
        amounts.share("--slowdown", slowdown),
        None if budget is None else 1000 * amounts.kilowatts("--budget", budget),
        0 if overhead is None else amounts.watts("--overhead", overhead),
    )
    given = {"global_batch_size": batch, "sweep_id": sweep}
    chosen: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    with _latest(home) as publication:
        show_power(publication, workload, Filters(accelerator or []), chosen, terms, output)


@app.command()
def layouts(
    workload: Annotated[str | None, typer.Argument(help="Leave out for all.")] = None,
    accelerator: AcceleratorOption = None,
    count: Annotated[list[str] | None, typer.Option(help="Such as 8, 4-16 or 64-.")] = None,
    setup: Annotated[list[str] | None, typer.Option(help="Part of a setup, such as bf16.")] = None,
    source: SourceOption = None,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Rank parallel layouts, and show what each choice is worth."""
    from trainrank.cli.layouts import show_layouts

    filters = Filters(accelerator or [], count=count or [], setup=setup or [], source=source or [])
    with _latest(home) as publication:
        show_layouts(publication, workload, filters, output)
