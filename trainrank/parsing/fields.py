"""The fields that a column can become, and the headings under which teams keep them."""

from dataclasses import dataclass, field

from trainrank.errors import UserError, near_matches
from trainrank.parsing import quantities as units
from trainrank.parsing.currencies import CURRENCY
from trainrank.parsing.quantities import Units
from trainrank.schemas.columns import FLAG, MOMENT, NUMBER, TEXT, WHOLE, Kind, kind_of
from trainrank.schemas.inhouse import STATED_RUNS

_GPU = "(?:gpu|accelerator|device|chip|tpu)"
_COUNT_OF = "(?:#|n|no|num|nr|number|total)(?:of)?"
_TRAINING = "(?:(?:total|train|training|wall|wallclock|elapsed|run)){0,2}"
# A bare s is no second: it makes the plural of a count, as in "tokens".
_PER_SECOND = "(?:per(?:s|sec|second)|sec|second)"
_SAMPLES = "(?:samples?|images?|imgs?|examples|seqs?|sequences)"
_TOKENS = "(?:tokens?|toks?)"
# Words that leave a rate what it is. "eval", "peak" and "node" do not. A slash reads as "per".
_BESIDE_A_RATE = (
    "(?:per|train|training|throughput|speed|perf|performance|mean|avg|average|median|total|global"
    "|overall|effective|model|metrics?|stats|num){0,4}"
)
_RANK = f"(?:{_GPU}|rank|card)"
_NODE = "(?:node|host|machine|server)"
# Fields of a rate end in these where it is that of one accelerator or node, as headings call those.
RATE_OF_EACH = {"_per_accelerator": _RANK, "_per_node": _NODE}
_MEAN = "(?:mean|avg|average|median)?"
_STEP = "(?:step|iter|iteration)"
_EACH = f"(?:per)?{_GPU}"
_MONEY = f"(?:{CURRENCY}|ondemand|hourly|price|cost|rate|in){{0,4}}"
_HOUR = "(?:per)?(?:h|hr|hour)"
_PCIE = "(?:pcie|pciexpress)"
_DEGREE = "(?:size|degree)?"


def _rate(things: str) -> str:
    named_as_rate = "(?:train)?(?:throughput|speed)"
    return (
        f"(?:train|throughput|speed)?{things}{_PER_SECOND} {named_as_rate}{things}"
        f" {_BESIDE_A_RATE}{things}{_BESIDE_A_RATE}{_PER_SECOND}{_BESIDE_A_RATE}"
    )


def _rate_of_each(things: str, each: str = _RANK, prefix: str = "|device") -> str:
    """Headings of a rate per accelerator or node, wherever "per GPU" stands in them."""
    other, second = _BESIDE_A_RATE, _PER_SECOND
    return (
        f"{other}{things}{other}{second}{other}{each}{other}"
        f" {other}{things}{other}{each}{other}{second}{other}"
        f" {other}(?:per{each}{prefix}){other}{things}{other}{second}{other}"
    )


def _parallel(name: str, short: str) -> str:
    return f"{name}(?:model)?parallel(?:ism)?{_DEGREE} {short}{_DEGREE}"


# Patterns for a heading in lower case without spaces or punctuation; an earlier one wins.
# A field's own name always comes first.
HEADINGS = {
    "run_id": "runuuid jobid id runname name run jobname job",
    "workload": "benchmark modelname model modelnameorpath network arch modeltype task",
    "accelerator": f"{_GPU}(?:name|type|model) gpu {_GPU} hardware card",
    "accelerator_count": f"worldsize {_COUNT_OF}{_GPU}s? {_GPU}s?(?:count|num|#)"
    " gpus|accelerators|chips|tpus numprocesses",
    # Lightning's "devices" are those of one node.
    "accelerators_per_node": f"(?:{_COUNT_OF})?{_GPU}s?per(?:node|host) nprocpernode devices",
    "node_count": f"(?:{_COUNT_OF})?nodes nummachines",
    "system": "cluster instance(?:type|name)? machinetype sku",
    "job_id": "slurmjobid",
    "hosts": "(?:slurm)?(?:job)?nodelist hostnames?",
    "status": "state outcome",
    "exit_code": "returncode exitstatus",
    "succeeded": "success",
    "error_message": "error fail(?:ure)?reason",
    "started_at": "start(?:ed)?(?:time|date|timestamp|on)?(?:utc)? created(?:at)?"
    " (?:run)?date(?:time)? timestamp",
    "ended_at": "(?:end|ended|finished|stop)(?:at|time|timestamp)?(?:utc)?",
    "minutes": f"trainruntime wandbruntime timeto(?:train|target) {_TRAINING}(?:time|duration)"
    " elapsed timeperepoch epochtime",
    "step_minutes": f"{_MEAN}(?:{_STEP}(?:time|duration)|timeper{_STEP})",
    "samples_per_second": f"{_rate(_SAMPLES)} (?:throughput|speed)spers",
    "tokens_per_second": f"{_rate(_TOKENS)} (?:throughput|speed)tpers",
    "samples_per_second_per_accelerator": f"{_rate_of_each(_SAMPLES)} throughputspers{_EACH}",
    "tokens_per_second_per_accelerator": f"{_rate_of_each(_TOKENS)} throughputtpers{_EACH} tgs",
    "samples_per_second_per_node": _rate_of_each(_SAMPLES, _NODE, ""),
    "tokens_per_second_per_node": _rate_of_each(_TOKENS, _NODE, ""),
    "trained_tokens": "tokenstrained(?:on)?",
    "mfu": f"modelflops?utili[sz]ation {_BESIDE_A_RATE}(?:{_RANK}(?:per)?)?mfu(?:per{_RANK})?",
    "final_loss": "(?:final)?(?:eval|val|valid|validation)(?:per)?loss loss (?:final)?trainloss",
    "global_batch_size": "globalbatch gbs (?:total|effective)(?:train)?batch(?:size)?"
    " batchsize batch",
    "micro_batch_size": f"microbatch mbs per{_GPU}(?:train)?batch(?:size)? batch(?:size)?{_EACH}",
    "sequence_length": "(?:max)?seq(?:uence)?len(?:gth)? contextlength blocksize",
    "epochs": "num(?:train)?epochs",
    "steps": "globalstep (?:num|total|train)steps maxsteps",
    "optimizer": "optim optimiser",
    "gradient_accumulation": "grad(?:ient)?acc(?:um|umulation)?(?:steps)?",
    "activation_checkpointing": "(?:gradient|grad|act)(?:checkpointing|ckpt)",
    "dataset": "datasetname",
    "parameters": f"(?:{_COUNT_OF}|model)param(?:eter)?s param(?:eter)?count",
    "precision": "mixedprecision dtype",
    "provider": "cloud(?:provider)? site",
    "cuda_version": "cuda",
    "driver_version": "(?:nvidia|gpu)?driver(?:version)?",
    "cudnn_version": "cudnn",
    "nccl_version": "nccl",
    "framework_version": "(?:py)?torch(?:version)?",
    "operating_system": "os",
    "kernel_version": "(?:linux)?kernel",
    "container_version": "container(?:image|tag)? dockerimage",
    "hypervisor": "virtuali[sz]ation",
    "tensor_parallel": _parallel("tensor", "tp"),
    "pipeline_parallel": _parallel("pipeline", "pp"),
    "context_parallel": _parallel("context", "cp"),
    "expert_parallel": _parallel("expert", "ep"),
    "data_parallel": _parallel("data", "dp"),
    "sharding": "shardingstrategy zero(?:stage)? fsdp",
    "power_cap_w": f"{_GPU}?power(?:cap|limit)",
    "clock_mhz": "(?:gpu|sm|graphics)?clock(?:speed)? (?:gpu|sm|clock)?freq(?:uency)?",
    "pcie_generation": f"{_GPU}?{_PCIE}(?:link)?(?:gen|generation|version|ver)(?:max)?"
    f" {_PCIE}(?:link)?",
    "host_link_gb_s": f"(?:hostlink|{_PCIE})(?:bandwidth|bw) hostlink {_PCIE}",
    "average_power_w": f"(?:average|avg|mean){_GPU}?power(?:draw)? {_GPU}?power(?:draw)?",
    "energy_kj": "(?:total)?energy(?:consumed|used)?",
    "price_per_accelerator_hour": f"{_MONEY}per{_GPU}(?:{_HOUR})?{_MONEY}"
    f" {_MONEY}{_HOUR}per{_GPU}{_MONEY} (?:price|cost|usd|eur){_GPU}{_HOUR}{_MONEY}",
    "price_per_instance_hour": f"{_MONEY}per(?:instance|node)(?:{_HOUR})?{_MONEY}"
    f" (?:instance|node)(?:price|cost){_MONEY}(?:{_HOUR})?{_MONEY}",
    "billing": "(?:price|billing)?(?:unit|period|basis) per",
    "term": "pricing(?:model|type)? plan commitment purchaseoption tier",
    "price_per_hour": f"{_MONEY}per(?:h|hr|hour){_MONEY} {_MONEY}(?:price|hourly){_MONEY}",
}

PRICE_COLUMNS = {
    "price_per_accelerator_hour": "price of one accelerator for an hour",
    "price_per_instance_hour": "price of one instance for an hour",
    "price_per_hour": "price for an hour of as many accelerators as its row counts, or of one",
}
# Sums of money in a purchase's row.
PURCHASE_SUMS = ("purchase_price", "resale", "electricity", "colocation", "upkeep")
# Among runs, the headings of these mean something else. price_headings.py has them.
PRICE_LIST_FIELDS = {
    **dict.fromkeys(["region", "zone", "commitment", "network"], TEXT),
    **dict.fromkeys([*PURCHASE_SUMS, "years", "pue", "power_kw"], NUMBER),
    **dict.fromkeys(["cost_of_capital", "planned_utilization"], NUMBER),
    "priced_at": MOMENT,
}
PRICE_FIELDS = {
    **PRICE_LIST_FIELDS,
    **dict.fromkeys(PRICE_COLUMNS, NUMBER),
    **dict.fromkeys(["currency", "billing", "term"], TEXT),
}
# A field's units, and the one that a bare number is in; None where that must be stated.
_UNITS: dict[str, tuple[Units, str | None]] = {
    "minutes": (units.TIME, None),
    "step_minutes": (units.TIME, None),
    "energy_kj": (units.ENERGY, None),
    "mfu": (units.SHARE, None),
    "samples_per_second": (units.SAMPLE_RATE, "samplespers"),
    "samples_per_second_per_accelerator": (units.SAMPLE_RATE, "samplespers"),
    "tokens_per_second": (units.TOKEN_RATE, "tokenspers"),
    "tokens_per_second_per_accelerator": (units.TOKEN_RATE, "tokenspers"),
    "samples_per_second_per_node": (units.SAMPLE_RATE, "samplespers"),
    "tokens_per_second_per_node": (units.TOKEN_RATE, "tokenspers"),
    "sequence_length": (units.TOKENS, "tokens"),
    "trained_tokens": (units.COUNT, "count"),
    "trained_samples": (units.COUNT, "count"),
    "parameters": (units.COUNT, "count"),
    "power_cap_w": (units.POWER, "w"),
    "average_power_w": (units.POWER, "w"),
    "tdp_w": (units.POWER, "w"),
    **dict.fromkeys([*PRICE_COLUMNS, *PURCHASE_SUMS], (units.MONEY, "money")),
    **dict.fromkeys(["cost_of_capital", "planned_utilization"], (units.SHARE, None)),
    "clock_mhz": (units.FREQUENCY, "mhz"),
    "memory_gb": (units.MEMORY, "gb"),
    "link_gb_s": (units.BANDWIDTH, "gbpers"),
    "host_link_gb_s": (units.BANDWIDTH, "gbpers"),
    "memory_bandwidth_gb_s": (units.BANDWIDTH, "gbpers"),
}
# Names for --set and --map that state the unit.
IN_UNIT = {
    "milliseconds": ("minutes", "ms"),
    "seconds": ("minutes", "s"),
    "minutes": ("minutes", "min"),
    "hours": ("minutes", "h"),
    "step_milliseconds": ("step_minutes", "ms"),
    "step_seconds": ("step_minutes", "s"),
    "step_minutes": ("step_minutes", "min"),
    "energy_j": ("energy_kj", "j"),
    "energy_kj": ("energy_kj", "kj"),
    "energy_wh": ("energy_kj", "wh"),
    "energy_kwh": ("energy_kj", "kwh"),
}
# Read only to complete other fields.
AUXILIARY_FIELDS = {
    "accelerators_per_node": WHOLE,
    "cuda_supported": TEXT,
    "exit_code": TEXT,
    "succeeded": FLAG,
    "error_message": TEXT,
    "ended_at": MOMENT,
    "step_minutes": NUMBER,
    "samples_per_second_per_accelerator": NUMBER,
    "tokens_per_second_per_accelerator": NUMBER,
    "samples_per_second_per_node": NUMBER,
    "tokens_per_second_per_node": NUMBER,
    "trained_tokens": NUMBER,
    "trained_samples": NUMBER,
}
SPEEDS = ("minutes", "samples_per_second", "tokens_per_second", "mfu")


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    units: Units = field(default_factory=dict)
    usual_unit: str | None = None


_KINDS = {name: kind_of(declared) for name, declared in STATED_RUNS.columns.items()}
_KINDS |= AUXILIARY_FIELDS | PRICE_FIELDS
FIELDS = {
    name: Field(name, kind, *_UNITS.get(name, ({}, None)))
    for name, kind in _KINDS.items()
    if name not in {"file", "line", "other", "excess_mfu"}
}


def field_named(name: str) -> tuple[Field, str | None]:
    """The field behind a name in an option, and the unit that the name states."""
    plain, unit = IN_UNIT.get(name, (name, None))
    if plain not in FIELDS:
        raise UserError(f'There is no field "{name}". {near_matches(name, {*FIELDS, *IN_UNIT})}')
    return FIELDS[plain], unit
