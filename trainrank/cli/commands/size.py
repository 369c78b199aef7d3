"""The command `size`."""

from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.forecasts import Model
from trainrank.cli.commands.options import (
    AcceleratorOption,
    DetailsOption,
    FormatOption,
    HomeOption,
    ProviderOption,
    PueOption,
    RegionOption,
    TermOption,
    keywords,
    text_option,
)
from trainrank.cli.render.output import Format
from trainrank.cli.show import show

app = typer.Typer()

_BENCHMARK = "A benchmark of MLPerf Inference, such as llama2-70b. Leave out to list them."
_LOAD = 'The peak load: requests a second, as in 200, or output tokens, as in "50k tokens/s".'
_WEIGHTS = "The weights' precision: bf16, fp8, fp4, int8 or int4. Default: fp8 where a chip has it."
_LIMIT = "Limit on the time {}, for 99% of requests, as in {}."


@app.command()
def size(
    context: typer.Context,
    workload: Annotated[str | None, typer.Argument(help=_BENCHMARK)] = None,
    model: Model = None,
    load: Annotated[str | None, text_option(_LOAD, "RATE")] = None,
    scenario: Annotated[
        str | None, text_option("server (default), interactive or offline.")
    ] = None,
    accelerator: AcceleratorOption = None,
    spare: Annotated[str | None, text_option("Capacity beyond the load. Default: 20%.")] = None,
    by: Annotated[
        str | None,
        text_option("What to rank by: cost (default, with prices), throughput or energy."),
    ] = None,
    input_tokens: Annotated[
        str | None, text_option("Tokens in a request. Default: 1000.", "N")
    ] = None,
    output_tokens: Annotated[
        str | None, text_option("Tokens in its answer. Default: 200.", "N")
    ] = None,
    ttft: Annotated[
        str | None, text_option(_LIMIT.format("to the first token", "2s"), "TIME")
    ] = None,
    tpot: Annotated[
        str | None, text_option(_LIMIT.format("per output token", "50ms"), "TIME")
    ] = None,
    precision: Annotated[str | None, text_option(_WEIGHTS)] = None,
    kv_precision: Annotated[
        str | None, text_option("The KV cache's precision. Default: fp8 beside quantised weights.")
    ] = None,
    tensor_parallel: Annotated[
        str | None, text_option("Accelerators in one copy. Default: the best that fits.", "N")
    ] = None,
    provider: ProviderOption = None,
    region: RegionOption = None,
    term: TermOption = None,
    pue: PueOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Count the accelerators that serve a load, or rank them for inference."""
    from trainrank.answers.size import size
    from trainrank.cli.render.size import draw_sizes

    show(context, size(OpenHome.locate(home), **keywords(context)), draw_sizes)
