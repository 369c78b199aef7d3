"""The commands that look ahead: `model`, `predict`, `plan` and `cost`."""

from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.options import (
    DetailsOption,
    FormatOption,
    HomeOption,
    ProviderOption,
    RegionOption,
    TermOption,
    keywords,
    text_option,
)
from trainrank.cli.render.output import Format, show

app = typer.Typer()

_MODEL = "A catalog name, a config.json, or a size such as 8B or 30B-A3B."


Workload = Annotated[str | None, typer.Argument(help="One that rank lists; or give --model.")]
Tokens = Annotated[str | None, text_option("How much to train on, such as 300B.")]
Samples = Annotated[str | None, text_option("The same in samples, such as 50M.")]
Model = Annotated[str | None, text_option(_MODEL)]
Task = Annotated[str | None, text_option("pretrain (default), sft or lora.")]
Length = Annotated[str | None, text_option("In tokens. Default: 4096, or the model's limit.", "N")]
Precision = Annotated[str | None, text_option("bf16, fp16, fp8 or fp4. Default: fp8 to pre-train.")]
GlobalBatch = Annotated[str | None, text_option("In sequences. Default: a sensible one.", "N")]
Chosen = Annotated[str | None, text_option("Default: the fastest that fits.", "N")]
Chunks = Annotated[str | None, text_option("Chunks per stage of the pipeline.", "N")]
Sharding = Annotated[str | None, text_option("none, zero1, zero2 or zero3 (FSDP).")]
Checkpointing = Annotated[str | None, text_option("none, selective or full.")]
Attention = Annotated[str | None, text_option("flash (default) or eager.")]
Network = Annotated[
    str | None, text_option("Per accelerator. Default: 400, or 200 up to the A100.", "N")
]
Tuned = Annotated[bool, typer.Option("--tuned", help="You run a recipe that the maker has tuned.")]


@app.command()
def model(
    context: typer.Context,
    model: Annotated[str | None, typer.Argument(help=f"{_MODEL} None lists the names.")] = None,
    task: Task = None,
    sequence_length: Length = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show a model's parameters, FLOPs per token and memory."""
    from trainrank.answers.model import model as describe
    from trainrank.cli.render.model import draw_models

    show(describe(OpenHome.locate(home), **keywords(context)), output, draw_models, details=details)


@app.command()
def predict(
    context: typer.Context,
    accelerator: Annotated[list[str], typer.Option(help="Any in the catalog, between commas.")],
    count: Annotated[list[str], typer.Option(help="Such as 64, or 8,16,32.")],
    workload: Workload = None,
    tokens: Tokens = None,
    samples: Samples = None,
    rounds_ahead: Annotated[
        str | None, text_option("Apply the typical software gain of N more MLPerf rounds.", "N")
    ] = None,
    model: Model = None,
    task: Task = None,
    sequence_length: Length = None,
    precision: Precision = None,
    global_batch_size: GlobalBatch = None,
    micro_batch_size: Chosen = None,
    tensor_parallel: Chosen = None,
    pipeline_parallel: Chosen = None,
    virtual_pipeline: Chunks = None,
    context_parallel: Chosen = None,
    expert_parallel: Chosen = None,
    sharding: Sharding = None,
    activation_checkpointing: Checkpointing = None,
    attention: Attention = None,
    network_gbit_s: Network = None,
    tuned: Tuned = False,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Predict the time to train a workload or any transformer, with a 90% interval."""
    from trainrank.answers.predict import predict
    from trainrank.cli.render.plan import draw_predictions

    show(
        predict(OpenHome.locate(home), **keywords(context)),
        output,
        draw_predictions,
        details=details,
    )


@app.command()
def plan(
    context: typer.Context,
    workload: Workload = None,
    deadline: Annotated[str | None, text_option("Such as 90min, 36h or 2d.")] = None,
    budget: Annotated[str | None, text_option("In the currency of your prices.")] = None,
    power: Annotated[str | None, text_option("For the accelerators alone, such as 40kW.")] = None,
    facility_power: Annotated[str | None, text_option("With hosts, network and cooling.")] = None,
    pue: Annotated[str | None, text_option("The facility's power over its computers'.")] = None,
    accelerator: Annotated[
        list[str] | None, text_option("Those on offer. Default: the priced, else the measured.")
    ] = None,
    provider: ProviderOption = None,
    region: RegionOption = None,
    term: TermOption = None,
    failure_rate: Annotated[str | None, text_option("Per 1,000 node-days.", "N")] = None,
    spot_rate: Annotated[str | None, text_option("Preemptions per 1,000 node-days.", "N")] = None,
    restart_time: Annotated[
        str | None, text_option("After an interruption, such as 10min.")
    ] = None,
    checkpoint_time: Annotated[
        str | None, text_option("The pause to save one, such as 30s.")
    ] = None,
    tokens: Tokens = None,
    samples: Samples = None,
    parameters: Annotated[
        str | None, text_option("To check a workload's memory, such as 70B.")
    ] = None,
    model: Model = None,
    task: Task = None,
    sequence_length: Length = None,
    precision: Precision = None,
    global_batch_size: GlobalBatch = None,
    micro_batch_size: Chosen = None,
    tensor_parallel: Chosen = None,
    pipeline_parallel: Chosen = None,
    virtual_pipeline: Chunks = None,
    context_parallel: Chosen = None,
    expert_parallel: Chosen = None,
    sharding: Sharding = None,
    activation_checkpointing: Checkpointing = None,
    attention: Attention = None,
    network_gbit_s: Network = None,
    tuned: Tuned = False,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """List the cheapest ways to train a workload or any transformer within your limits."""
    from trainrank.answers.plan import plan
    from trainrank.cli.render.plan import draw_plan

    show(plan(OpenHome.locate(home), **keywords(context)), output, draw_plan, details=details)


@app.command()
def cost(
    context: typer.Context,
    accelerator: Annotated[str, text_option("Any in the catalog.")],
    count: Annotated[str, text_option("How many you would buy.", "N")],
    purchase: Annotated[str, text_option("The price of them all, with their servers.", "SUM")],
    years: Annotated[str | None, text_option("How long you use them. Default: 4.", "N")] = None,
    utilization: Annotated[str | None, text_option("Of all hours. Default: 100%.", "SHARE")] = None,
    resale: Annotated[str | None, text_option("At the end; a sum, or such as 10%.", "SUM")] = None,
    cost_of_capital: Annotated[str | None, text_option("A year, such as 8%.", "SHARE")] = None,
    electricity: Annotated[str | None, text_option("Per kWh, such as 0.09.", "SUM")] = None,
    pue: Annotated[
        str | None, text_option("The facility's power over its computers'.", "N")
    ] = None,
    colocation: Annotated[str | None, text_option("Per kW and month.", "SUM")] = None,
    upkeep: Annotated[str | None, text_option("A year; a sum, or such as 5%.", "SUM")] = None,
    power: Annotated[str | None, text_option("What all draw at work, such as 8kW.")] = None,
    rental: Annotated[str | None, text_option("A quote per accelerator-hour.", "SUM")] = None,
    provider: ProviderOption = None,
    region: RegionOption = None,
    term: TermOption = None,
    save: Annotated[bool, typer.Option("--save", help="Let rank and plan count it.")] = False,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Compare buying accelerators with renting them."""
    from trainrank.answers.cost import cost
    from trainrank.cli.render.cost import draw_cost

    show(cost(OpenHome.locate(home), **keywords(context)), output, draw_cost, details=details)
