"""The command `upgrade`."""

from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.forecasts import (
    GlobalBatch,
    Length,
    Model,
    Precision,
    Task,
    Tuned,
    Workload,
)
from trainrank.cli.commands.options import (
    DetailsOption,
    FormatOption,
    HomeOption,
    ProviderOption,
    RegionOption,
    TermOption,
    keywords,
    names_option,
    text_option,
)
from trainrank.cli.render.output import Format
from trainrank.cli.show import show

app = typer.Typer()

_PRICE = (
    "Per accelerator: what a step adds, as in memory=4000, pcie=500 or nvlink=6000; or a whole"
    " price, as in H200=35000 or present=10000. End in /h for a rent. May be repeated."
)


@app.command()
def upgrade(
    context: typer.Context,
    from_: Annotated[str, text_option("The accelerator that you have.", "NAME", "--from")],
    workload: Workload = None,
    to: Annotated[
        list[str] | None, names_option("Only the steps to these accelerators, of any maker.")
    ] = None,
    memory: Annotated[
        str | None, text_option("The memory that you have, if your runs have several sizes.", "GB")
    ] = None,
    pcie_generation: Annotated[
        str | None, text_option("The PCIe generation that it runs at.", "N")
    ] = None,
    price: Annotated[list[str] | None, text_option(_PRICE, "NAME=SUM")] = None,
    provider: ProviderOption = None,
    region: RegionOption = None,
    term: TermOption = None,
    model: Model = None,
    count: Annotated[
        str | None, text_option("How many train the model. Default: the fewest that fit.", "N")
    ] = None,
    task: Task = None,
    sequence_length: Length = None,
    precision: Precision = None,
    global_batch_size: GlobalBatch = None,
    tuned: Tuned = False,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """List the steps up from an accelerator: what each gains, and the most that it is worth."""
    from trainrank.answers.upgrade import upgrade
    from trainrank.cli.render.upgrade import draw_upgrades

    show(context, upgrade(OpenHome.locate(home), **keywords(context)), draw_upgrades)
