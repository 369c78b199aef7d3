"""The commands that look ahead: `model`, `predict`, `plan` and `cost`."""

from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.options import (
    DetailsOption,
    FormatOption,
    HomeOption,
    ProviderOption,
    PueOption,
    RegionOption,
    TermOption,
    keywords,
    names_option,
    text_option,
)
from trainrank.cli.render.output import Format
from trainrank.cli.show import show

app = typer.Typer()

_MODEL = "A name that trainrank model lists, a config.json, or a size such as 8B or 30B-A3B."
_CHOSEN = "Default: that of the fastest layout that fits."

Workload = Annotated[
    str | None, typer.Argument(help="A workload that trainrank rank lists. Or give --model.")
]
Tokens = Annotated[str | None, text_option("How many tokens to train on, as in 300B.", "N")]
Samples = Annotated[str | None, text_option("How many samples to train on, as in 50M.", "N")]
Model = Annotated[str | None, text_option(_MODEL, "MODEL")]
Task = Annotated[str | None, text_option("pretrain (default), sft (full fine-tuning) or lora.")]
Length = Annotated[
    str | None, text_option("Tokens in a sequence. Default: 4096, or the model's limit.", "N")
]
Precision = Annotated[str | None, text_option("bf16, fp16, fp8 or fp4. Default: fp8 to pre-train.")]
GlobalBatch = Annotated[
    str | None, text_option("Sequences in a step. Default: a usual number for the model.", "N")
]
MicroBatch = Annotated[str | None, text_option(f"Sequences in one pass. {_CHOSEN}", "N")]
Degree = Annotated[str | None, text_option(f"The degree. {_CHOSEN}", "N")]
Chunks = Annotated[str | None, text_option("Chunks of layers in each stage of the pipeline.", "N")]
Sharding = Annotated[str | None, text_option("none, zero1, zero2 or zero3 (FSDP).")]
Checkpointing = Annotated[str | None, text_option("none, selective or full.")]
Attention = Annotated[str | None, text_option("The kernel: flash (default) or eager.")]
Network = Annotated[
    str | None, text_option("Network per accelerator. Default: 400, or 200 up to the A100.", "N")
]
Tuned = Annotated[bool, typer.Option("--tuned", help="You run a recipe that the maker has tuned.")]


@app.command()
def model(
    context: typer.Context,
    model: Annotated[str | None, typer.Argument(help=f"{_MODEL} Leave out to list them.")] = None,
    task: Task = None,
    sequence_length: Length = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show a model's parameters, FLOPs per token and memory."""
    from trainrank.answers.model import model as describe
    from trainrank.cli.render.model import draw_models

    show(context, describe(OpenHome.locate(home), **keywords(context)), draw_models)


@app.command()
def predict(
    context: typer.Context,
    accelerator: Annotated[list[str], names_option("One or several, as in H100,B200.")],
    count: Annotated[list[str], text_option("How many of them, as in 64 or 8,16,32.", "N")],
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
    micro_batch_size: MicroBatch = None,
    tensor_parallel: Degree = None,
    pipeline_parallel: Degree = None,
    virtual_pipeline: Chunks = None,
    context_parallel: Degree = None,
    expert_parallel: Degree = None,
    sharding: Sharding = None,
    activation_checkpointing: Checkpointing = None,
    attention: Attention = None,
    network_gbit_s: Network = None,
    tuned: Tuned = False,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Predict the time to train a workload or any transformer, with a 90% range."""
    from trainrank.answers.predict import predict
    from trainrank.cli.render.predict import draw_predictions

    show(context, predict(OpenHome.locate(home), **keywords(context)), draw_predictions)


@app.command()
def plan(
    context: typer.Context,
    workload: Workload = None,
    deadline: Annotated[
        str | None, text_option("The most time, as in 90min, 36h or 2d.", "TIME")
    ] = None,
    budget: Annotated[
        str | None, text_option("The most money, in the currency of your prices.", "SUM")
    ] = None,
    power: Annotated[
        str | None, text_option("The most power for the accelerators alone, as in 40kW.", "POWER")
    ] = None,
    facility_power: Annotated[
        str | None, text_option("The most power with hosts, network and cooling.", "POWER")
    ] = None,
    pue: PueOption = None,
    accelerator: Annotated[
        list[str] | None,
        names_option("Those that you can get. Default: all with a price, else all measured."),
    ] = None,
    provider: ProviderOption = None,
    region: RegionOption = None,
    term: TermOption = None,
    failure_rate: Annotated[str | None, text_option("Failures per 1,000 node-days.", "N")] = None,
    spot_rate: Annotated[
        str | None, text_option("Spot preemptions per 1,000 node-days.", "N")
    ] = None,
    restart_time: Annotated[
        str | None, text_option("The time to restart after an interruption, as in 10min.", "TIME")
    ] = None,
    checkpoint_time: Annotated[
        str | None, text_option("The pause to save a checkpoint, as in 30s.", "TIME")
    ] = None,
    tokens: Tokens = None,
    samples: Samples = None,
    parameters: Annotated[
        str | None,
        text_option("A workload's parameters, as in 70B, to check that it fits the memory.", "N"),
    ] = None,
    model: Model = None,
    task: Task = None,
    sequence_length: Length = None,
    precision: Precision = None,
    global_batch_size: GlobalBatch = None,
    micro_batch_size: MicroBatch = None,
    tensor_parallel: Degree = None,
    pipeline_parallel: Degree = None,
    virtual_pipeline: Chunks = None,
    context_parallel: Degree = None,
    expert_parallel: Degree = None,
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

    show(context, plan(OpenHome.locate(home), **keywords(context)), draw_plan)


@app.command()
def cost(
    context: typer.Context,
    accelerator: Annotated[str, text_option("The accelerator, as in H100.", "NAME")],
    count: Annotated[str, text_option("How many you would buy.", "N")],
    purchase: Annotated[str, text_option("The price of them all, with their servers.", "SUM")],
    years: Annotated[str | None, text_option("How long you use them. Default: 4.", "N")] = None,
    utilization: Annotated[
        str | None, text_option("The share of all hours that they work. Default: 100%.", "SHARE")
    ] = None,
    resale: Annotated[
        str | None,
        text_option("What they sell for at the end: a sum, or a share such as 10%.", "SUM"),
    ] = None,
    cost_of_capital: Annotated[
        str | None, text_option("The yearly interest, as in 8%.", "SHARE")
    ] = None,
    electricity: Annotated[
        str | None, text_option("The price of a kWh, as in 0.09.", "SUM")
    ] = None,
    pue: PueOption = None,
    colocation: Annotated[
        str | None, text_option("The price of hosting, per kW and month.", "SUM")
    ] = None,
    upkeep: Annotated[
        str | None, text_option("Yearly support and staff: a sum, or a share such as 5%.", "SUM")
    ] = None,
    power: Annotated[
        str | None, text_option("What they all draw at work, as in 8kW.", "POWER")
    ] = None,
    rental: Annotated[
        str | None, text_option("A quote to compare with, per GPU-hour.", "SUM")
    ] = None,
    provider: ProviderOption = None,
    region: RegionOption = None,
    term: TermOption = None,
    save: Annotated[
        bool, typer.Option("--save", help="Keep this purchase as a price for rank, plan and size.")
    ] = False,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Compare buying accelerators with renting them."""
    from trainrank.answers.cost import cost
    from trainrank.cli.render.cost import draw_cost

    show(context, cost(OpenHome.locate(home), **keywords(context)), draw_cost)
