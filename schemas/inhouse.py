"""Schemas of the stored tables that hold a team's own runs."""

from pandera.pandas import Check, Column

from trainrank.schemas.catalog import HOST_LINK, SEQUENCE_LENGTH, SPECIFICATIONS, TRAINED_MODEL
from trainrank.schemas.columns import (
    FLAG,
    MOMENT,
    NOT_NEGATIVE,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    between,
    borrow,
    column,
    kind_of,
    one_of,
    optional,
    table,
)
from trainrank.schemas.mlperf import (
    HOST_AND_NETWORK,
    MLPERF_RESULTS,
    MLPERF_RUNS,
    MLPERF_SYSTEMS,
    SOFTWARE,
    TRAINING_SETTINGS,
)

# Far past any real figure, and far enough from overflow to add and multiply safely.
_SANE = Check.in_range(1e-9, 1e15, error="a number from 1e-9 to 1e15")


def _bounded(columns: dict[str, Column]) -> dict[str, Column]:
    """A machine's figures as a team states them, where a slip can give any number at all."""
    limit = Check(lambda v: (v == 0) | v.between(1e-3, 1e9), error="a number from 0.001 to 1e9")
    numbers = {name: c for name, c in columns.items() if kind_of(c) in (NUMBER, WHOLE)}
    return columns | {name: c.set_checks([*c.checks, limit]) for name, c in numbers.items()}


OWN_SETTINGS = {
    "provider": column(TEXT, "Cloud or site where it ran."),
    "hypervisor": column(TEXT, "What the machine was virtualised with."),
    "dataset": column(TEXT, "The data trained on."),
    "sequence_length": SEQUENCE_LENGTH,
    "epochs": column(NUMBER, "Passes over the data.", _SANE),
    "steps": column(WHOLE, "Optimizer steps taken.", POSITIVE),
    "optimizer": column(TEXT, "The optimizer."),
    "gradient_accumulation": column(WHOLE, "Forward passes per optimizer step.", POSITIVE),
    "activation_checkpointing": column(FLAG, "Whether activations are recomputed."),
    "data_parallel": column(WHOLE, "Degree of data parallelism.", POSITIVE),
    "sharding": column(TEXT, "How weights and optimizer state are split, as in FSDP or ZeRO."),
    "power_cap_w": column(NUMBER, "Power limit per accelerator.", between(1, 10_000), unit="W"),
    "clock_mhz": column(NUMBER, "Clock that the accelerator was set to.", _SANE, unit="MHz"),
    "variant": column(TEXT, "Anything else that tells configurations apart."),
}

OWN_MEASURES = {
    "tokens_per_second": column(NUMBER, "Throughput of the whole job.", _SANE, unit="tokens/s"),
    "mfu": column(
        NUMBER,
        "Model FLOPS utilisation, as a fraction.",
        Check.in_range(0, 1, error="0 to 1, which is 100%"),
    ),
    "average_power_w": column(
        NUMBER, "Mean measured power per accelerator.", between(1, 10_000), unit="W"
    ),
}

OWN_MODEL = {
    **TRAINED_MODEL,
    "parameters": column(WHOLE, "All the model's parameters.", between(1000, 10**14)),
}

SCHEDULED = {
    "job_id": column(TEXT, "The scheduler's job that it ran in."),
    "hosts": column(TEXT, "Its nodes, with commas between them or as in node[01-04]."),
}

# Kept only for a pulled run, whose count of accelerators may come from its job.
RATES_OF_EACH = {
    f"{things}_per_second_per_accelerator": column(
        NUMBER, "Throughput of one accelerator.", _SANE, unit=f"{things}/s"
    )
    for things in ("samples", "tokens")
}

# What only a record of each step gives, as a training log is.
PACE = {
    "step_time_s": column(NUMBER, "Median time of a step, past the warm-up.", _SANE, unit="s"),
    "step_time_low_s": column(NUMBER, "Start of that median's 95% interval.", _SANE, unit="s"),
    "step_time_high_s": column(NUMBER, "End of that interval.", _SANE, unit="s"),
    "timed_steps": column(WHOLE, "Logged step times behind that median.", POSITIVE),
    "startup_s": column(
        NUMBER,
        "Wall time lost to starting and warming up, in all launches.",
        NOT_NEGATIVE,
        unit="s",
    ),
    "checkpoint_s": column(NUMBER, "Wall time in saving checkpoints.", NOT_NEGATIVE, unit="s"),
    "stall_s": column(NUMBER, "Wall time lost to other slow steps.", NOT_NEGATIVE, unit="s"),
    "restart_count": column(WHOLE, "Launches after the first.", NOT_NEGATIVE),
}

# What only MLPerf-style logs give; the official scoring needs it.
LOGGED = {
    **borrow(MLPERF_RUNS, "final_quality", "quality_metric", "samples_count", "epoch_num"),
    **borrow(MLPERF_RUNS, "step_num", "train_samples"),
    **optional(borrow(MLPERF_RESULTS, "scaling_factor")),
}

STATED_RUNS = table(
    "stated_runs",
    "One row per in-house run, as its file states it.",
    {
        "file": column(TEXT, "The file or run folder, within the inbox.", required=True),
        "line": column(WHOLE, "Line in the file, from 1; null for a whole file.", POSITIVE),
        "run_id": column(TEXT, "The run's name in its file."),
        "workload": column(TEXT, "The workload's name in its file.", required=True),
        "is_benchmark": column(FLAG, "Declared as a run of the MLPerf benchmark of that name."),
        "division": column(TEXT, "For a benchmark's run.", one_of("closed", "open")),
        "to_target": column(FLAG, "Whether the run stopped on reaching a target quality."),
        "accelerator": column(TEXT, "The accelerator as its file spells it."),
        "accelerator_count": column(
            WHOLE, "Accelerators in all; 0 if the accelerator is CPU.", between(0, 10**7)
        ),
        **optional(borrow(MLPERF_SYSTEMS, "node_count", "system")),
        **borrow(MLPERF_RUNS, "status"),
        "failure": column(TEXT, "out_of_memory, or the file's own word for the failure."),
        "started_at": column(MOMENT, "Start; a time without a zone counts as UTC.", unit="UTC"),
        "minutes": column(NUMBER, "Wall time of the run.", _SANE, unit="min"),
        "samples_per_second": column(
            NUMBER, "Throughput of the whole job.", _SANE, unit="samples/s"
        ),
        **OWN_MEASURES,
        "final_loss": column(NUMBER, "Loss at the end of the run.", between(-(10**15), 10**15)),
        "energy_kj": column(NUMBER, "Measured energy of the run.", _SANE, unit="kJ"),
        **TRAINING_SETTINGS,
        **OWN_SETTINGS,
        **_bounded(SPECIFICATIONS | HOST_AND_NETWORK),
        **SOFTWARE,
        **LOGGED,
        "other": column(TEXT, "The file's other columns, as a JSON object of texts."),
        "confirmed": column(FLAG, "Whether its team vouches for it, however implausible."),
        "excess_mfu": column(NUMBER, "A stated MFU above 1, which mfu cannot hold."),
        **OWN_MODEL,
        **_bounded(HOST_LINK),
        **SCHEDULED,
        **PACE,
    },
)
