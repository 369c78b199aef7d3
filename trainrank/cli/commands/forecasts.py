"""The commands that look ahead: `model`, `predict`, `plan`, `cost`, `upgrade` and `size`."""

from typing import Any

from trainrank.cli.commands.options import (
    ACCELERATORS,
    PRICE_FILTERS,
    PUE,
    SHARED,
    argument,
    flag,
    option,
    several,
    together,
)
from trainrank.cli.group import app
from trainrank.cli.show import ask, show

_A_MODEL = "A name that trainrank model lists, a config.json, or a size such as 8B or 30B-A3B."
_CHOSEN = "Default: that of the fastest layout that fits."

_WORKLOAD = argument("workload", "A workload that trainrank rank lists. Or give --model.")
_AMOUNT = together(
    option("--tokens", "How many tokens to train on, as in 300B.", "N"),
    option("--samples", "How many samples to train on, as in 50M.", "N"),
)
_MODEL = option("--model", _A_MODEL, "MODEL")
_TASK = together(
    option("--task", "pretrain (default), sft (full fine-tuning) or lora."),
    option("--sequence-length", "Tokens in a sequence. Default: 4096, or the model's limit.", "N"),
)
_RECIPE = together(
    _TASK,
    option("--precision", "bf16, fp16, fp8 or fp4. Default: fp8 to pre-train."),
    option(
        "--global-batch-size", "Sequences in a step. Default: a usual number for the model.", "N"
    ),
)
_LAYOUT = together(
    option("--micro-batch-size", f"Sequences in one pass. {_CHOSEN}", "N"),
    option("--tensor-parallel", f"The degree. {_CHOSEN}", "N"),
    option("--pipeline-parallel", f"The degree. {_CHOSEN}", "N"),
    option("--virtual-pipeline", "Chunks of layers in each stage of the pipeline.", "N"),
    option("--context-parallel", f"The degree. {_CHOSEN}", "N"),
    option("--expert-parallel", f"The degree. {_CHOSEN}", "N"),
    option("--sharding", "none, zero1, zero2 or zero3 (FSDP)."),
    option("--activation-checkpointing", "none, selective or full."),
    option("--attention", "The kernel: flash (default) or eager."),
    option(
        "--network-gbit-s", "Network per accelerator. Default: 400, or 200 up to the A100.", "N"
    ),
)
_TUNED = flag("--tuned", "You run a recipe that the maker has tuned.")
_TRAINING = together(_MODEL, _RECIPE, _LAYOUT, _TUNED)


@app.command()
@argument("model", f"{_A_MODEL} Leave out to list them.")
@_TASK
@SHARED
def model(**options: Any) -> None:
    """Show a model's parameters, FLOPs per token and memory."""
    from trainrank.answers.model import model
    from trainrank.cli.render.model import draw_models

    show(ask(model, options), draw_models)


@app.command()
@several("--accelerator", "One or several, as in H100,B200.", required=True)
@several("--count", "How many of them, as in 64 or 8,16,32.", "N", required=True)
@_WORKLOAD
@_AMOUNT
@option("--rounds-ahead", "Apply the typical software gain of N more MLPerf rounds.", "N")
@_TRAINING
@SHARED
def predict(**options: Any) -> None:
    """Predict the time to train a workload or any transformer, with a 90% range."""
    from trainrank.answers.predict import predict
    from trainrank.cli.render.predict import draw_predictions

    show(ask(predict, options), draw_predictions)


@app.command()
@_WORKLOAD
@option("--deadline", "The most time, as in 90min, 36h or 2d.", "TIME")
@option("--budget", "The most money, in the currency of your prices.", "SUM")
@option("--power", "The most power for the accelerators alone, as in 40kW.", "POWER")
@option("--facility-power", "The most power with hosts, network and cooling.", "POWER")
@PUE
@several("--accelerator", "Those that you can get. Default: all with a price, else all measured.")
@PRICE_FILTERS
@option("--failure-rate", "Failures per 1,000 node-days.", "N")
@option("--spot-rate", "Spot preemptions per 1,000 node-days.", "N")
@option("--restart-time", "The time to restart after an interruption, as in 10min.", "TIME")
@option("--checkpoint-time", "The pause to save a checkpoint, as in 30s.", "TIME")
@_AMOUNT
@option(
    "--parameters", "A workload's parameters, as in 70B, to check that it fits the memory.", "N"
)
@_TRAINING
@SHARED
def plan(**options: Any) -> None:
    """List the cheapest ways to train a workload or any transformer within your limits."""
    from trainrank.answers.plan import plan
    from trainrank.cli.render.plan import draw_plan

    show(ask(plan, options), draw_plan)


@app.command()
@option("--accelerator", "The accelerator, as in H100.", "NAME", required=True)
@option("--count", "How many you would buy.", "N", required=True)
@option("--purchase", "The price of them all, with their servers.", "SUM", required=True)
@option("--years", "How long you use them. Default: 4.", "N")
@option("--utilization", "The share of all hours that they work. Default: 100%.", "SHARE")
@option("--resale", "What they sell for at the end: a sum, or a share such as 10%.", "SUM")
@option("--cost-of-capital", "The yearly interest, as in 8%.", "SHARE")
@option("--electricity", "The price of a kWh, as in 0.09.", "SUM")
@PUE
@option("--colocation", "The price of hosting, per kW and month.", "SUM")
@option("--upkeep", "Yearly support and staff: a sum, or a share such as 5%.", "SUM")
@option("--power", "What they all draw at work, as in 8kW.", "POWER")
@option("--rental", "A quote to compare with, per GPU-hour.", "SUM")
@PRICE_FILTERS
@flag("--save", "Keep this purchase as a price for rank, plan and size.")
@SHARED
def cost(**options: Any) -> None:
    """Compare buying accelerators with renting them."""
    from trainrank.answers.cost import cost
    from trainrank.cli.render.cost import draw_cost

    show(ask(cost, options), draw_cost)


@app.command()
@option("--from", "The accelerator that you have.", "NAME", required=True)
@_WORKLOAD
@several("--to", "Only the steps to these accelerators, of any maker.")
@option("--memory", "The memory that you have, if your runs have several sizes.", "GB")
@option("--pcie-generation", "The PCIe generation that it runs at.", "N")
@several(
    "--price",
    "Per accelerator: what a step adds, as in memory=4000, pcie=500 or nvlink=6000; or a whole"
    " price, as in H200=35000 or present=10000. End in /h for a rent. May be repeated.",
    "NAME=SUM",
)
@PRICE_FILTERS
@_MODEL
@option("--count", "How many train the model. Default: the fewest that fit.", "N")
@_RECIPE
@_TUNED
@SHARED
def upgrade(**options: Any) -> None:
    """List the steps up from an accelerator: what each gains, and the most that it is worth."""
    from trainrank.answers.upgrade import upgrade
    from trainrank.cli.render.upgrade import draw_upgrades

    show(ask(upgrade, options), draw_upgrades)


_LIMIT = "Limit on the time {}, for 99% of requests, as in {}."


@app.command()
@argument(
    "workload", "A benchmark of MLPerf Inference, such as llama2-70b. Leave out to list them."
)
@_MODEL
@option(
    "--load",
    'The peak load: requests a second, as in 200, or output tokens, as in "50k tokens/s".',
    "RATE",
)
@option("--scenario", "server (default), interactive or offline.")
@ACCELERATORS
@option("--spare", "Capacity beyond the load. Default: 20%.")
@option("--by", "What to rank by: cost (default, with prices), throughput or energy.")
@option("--input-tokens", "Tokens in a request. Default: 1000.", "N")
@option("--output-tokens", "Tokens in its answer. Default: 200.", "N")
@option("--ttft", _LIMIT.format("to the first token", "2s"), "TIME")
@option("--tpot", _LIMIT.format("per output token", "50ms"), "TIME")
@option(
    "--precision",
    "The weights' precision: bf16, fp8, fp4, int8 or int4. Default: fp8 where a chip has it.",
)
@option("--kv-precision", "The KV cache's precision. Default: fp8 beside quantised weights.")
@option("--tensor-parallel", "Accelerators in one copy. Default: the best that fits.", "N")
@PRICE_FILTERS
@PUE
@SHARED
def size(**options: Any) -> None:
    """Count the accelerators that serve a load, or rank them for inference."""
    from trainrank.answers.size import size
    from trainrank.cli.render.size import draw_sizes

    show(ask(size, options), draw_sizes)
