"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trainrank.answers.options import Objective
from trainrank.cli.render.output import Format
from trainrank.home import HOME_VARIABLE

HomeOption = Annotated[
    Path | None,
    typer.Option(help=f"The home folder. Default: {HOME_VARIABLE}, else ./trainrank-data."),
]
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print.")
]
DetailsOption = Annotated[
    bool, typer.Option("--details", help="Add the remaining rows and notes, and the evidence.")
]
WorkloadArgument = Annotated[str | None, typer.Argument(help="Leave out to list the workloads.")]
ByOption = Annotated[Objective, typer.Option(case_sensitive=False, help="What to rank by.")]
AcceleratorOption = Annotated[list[str] | None, typer.Option(help="Such as H100 or h100-sxm.")]
RoundsOption = Annotated[
    list[str] | None, typer.Option("--round", help="Such as 5.1, 4.0-4.1 or 5.0-.")
]
SourceOption = Annotated[list[str] | None, typer.Option(help="mlperf or inhouse.")]
FilesArgument = Annotated[
    list[Path], typer.Argument(help="Tables of runs or prices, logs, run folders, environments.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FIELD=VALUE", help="One value for all runs; may be repeated."),
]
MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=COLUMN", help="A field's column, or A+B to join two."),
]
WorkloadOption = Annotated[str | None, typer.Option(help="Only this workload.")]
ProviderOption = Annotated[list[str] | None, typer.Option(help="Only at their prices.")]
RegionOption = Annotated[list[str] | None, typer.Option(help="Only regions that begin so, as eu.")]
TermOption = Annotated[list[str] | None, typer.Option(help="on-demand, spot, reserved or owned.")]


def keywords(context: typer.Context) -> dict[str, Any]:
    """The command's arguments and options, which its answer takes under the same names."""
    own = ("output", "details", "home")
    return {name: value for name, value in context.params.items() if name not in own}


def text_option(help_text: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=help_text, metavar=metavar)
