"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trainrank.answers.options import Objective
from trainrank.cli.render.output import Format
from trainrank.home import HOME_VARIABLE


def text_option(help_text: str, metavar: str = "TEXT", *names: str) -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar)


def names_option(help_text: str, *names: str) -> Any:
    """An option that takes several values, between commas or by being repeated."""
    return text_option(help_text, "NAMES", *names)


HomeOption = Annotated[
    Path | None,
    text_option(
        f"The folder of the data. Default: {HOME_VARIABLE}, else ./trainrank-data.", "PATH"
    ),
]
FormatOption = Annotated[
    Format,
    typer.Option("--format", case_sensitive=False, help="For people, or all rows for programs."),
]
DetailsOption = Annotated[
    bool, typer.Option("--details", help="Add the remaining rows and notes, and the evidence.")
]
WorkloadArgument = Annotated[
    str | None, typer.Argument(help="A benchmark or a workload of yours. Leave out to list them.")
]
ByOption = Annotated[Objective, typer.Option(case_sensitive=False, help="What to rank by.")]
AcceleratorOption = Annotated[
    list[str] | None, names_option("Only these accelerators, as in H100,B200.")
]
CountsOption = Annotated[
    list[str] | None, text_option("Only these accelerator counts, as in 8, 4-16 or 64-.", "RANGE")
]
RoundsOption = Annotated[
    list[str] | None,
    text_option("Only these MLPerf rounds, as in 5.1, 4.0-4.1 or 5.0-.", "RANGE", "--round"),
]
SourceOption = Annotated[
    list[str] | None, names_option("Only public results (mlperf), or only yours (inhouse).")
]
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
WorkloadOption = Annotated[str | None, text_option("Only this workload.", "NAME")]
ProviderOption = Annotated[list[str] | None, names_option("Only the prices of these providers.")]
RegionOption = Annotated[
    list[str] | None, names_option("Only the prices of regions that begin so, as in eu.")
]
TermOption = Annotated[
    list[str] | None, names_option("Only prices that are on-demand, spot, reserved or owned.")
]
PueOption = Annotated[
    str | None,
    text_option("The facility's power divided by its computers', as in 1.3.", "N"),
]


def keywords(context: typer.Context) -> dict[str, Any]:
    """The command's arguments and options, which its answer takes under the same names."""
    own = ("output", "details", "home")
    return {name: value for name, value in context.params.items() if name not in own}
