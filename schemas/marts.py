"""Schemas of the core published tables, such as results, runs, workloads and quarantine."""

from trainrank.schemas.catalog import (
    ACCELERATOR_ENTRIES,
    HOST_LINK,
    SPECIFICATIONS,
    WORKLOAD_ENTRIES,
)
from trainrank.schemas.columns import (
    FLAG,
    MOMENT,
    NAMES,
    NOT_NEGATIVE,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    borrow,
    column,
    one_of,
    optional,
    table,
)
from trainrank.schemas.inhouse import (
    LOGGED,
    OWN_MEASURES,
    OWN_MODEL,
    OWN_SETTINGS,
    PACE,
    SCHEDULED,
    STATED_RUNS,
)
from trainrank.schemas.mlperf import (
    HOST_AND_NETWORK,
    MLPERF_RESULTS,
    MLPERF_RUNS,
    MLPERF_SYSTEMS,
    SOFTWARE,
    TRAINING_SETTINGS,
)

_SUITE = column(TEXT, "The MLPerf suite that its round belongs to: training or inference.")
_SITE = column(TEXT, "Where an in-house run ran: its provider, or else its system.")

RESULTS = table(
    "results",
    "One row per measured configuration.",
    {
        "result_id": column(TEXT, "The result; the same in every publication.", required=True),
        "source": column(TEXT, "mlperf or inhouse.", one_of("mlperf", "inhouse"), required=True),
        "is_verified": column(
            FLAG, "Whether MLCommons reviewed the result; never so in-house.", required=True
        ),
        **optional(borrow(MLPERF_RESULTS, "round", "submitter", "system")),
        "path": column(
            TEXT, "The logs' folder within the round, or a file of the inbox.", required=True
        ),
        **optional(borrow(MLPERF_RESULTS, "benchmark")),
        **borrow(MLPERF_SYSTEMS, "system_name"),
        "workload": column(TEXT, "The set of results that may be compared.", required=True),
        "to_target": STATED_RUNS.columns["to_target"],
        **optional(borrow(MLPERF_SYSTEMS, "division", "availability")),
        "accelerator": column(
            TEXT, "Name in the catalog, else as stated; null on processors alone."
        ),
        "accelerator_count": column(
            WHOLE, "Accelerators in all; 0 on processors alone.", NOT_NEGATIVE, required=True
        ),
        **optional(borrow(MLPERF_SYSTEMS, "node_count", "accelerators_per_node")),
        "minutes": column(
            NUMBER,
            "Time to train: the scored runs' mean, times scaling_factor.",
            POSITIVE,
            unit="min",
        ),
        "minutes_sd": column(
            NUMBER,
            "Standard deviation of all successful runs' times, times scaling_factor.",
            NOT_NEGATIVE,
            unit="min",
        ),
        "run_count": column(WHOLE, "Successful runs behind the result.", POSITIVE, required=True),
        **borrow(MLPERF_RESULTS, "scaling_factor"),
        "accelerator_minutes": column(
            NUMBER, "minutes times accelerator_count.", POSITIVE, unit="accelerator-min"
        ),
        "samples_to_target": column(
            NUMBER, "Samples trained on until the target was met.", POSITIVE, unit="samples"
        ),
        "samples_per_second": column(
            NUMBER,
            "As stated, or samples_to_target over wall time, evaluation included; not scaled.",
            POSITIVE,
            unit="samples/s",
        ),
        **OWN_MEASURES,
        "throughput_spread": column(
            NUMBER, "Standard deviation of the runs' stated throughput over its mean.", NOT_NEGATIVE
        ),
        "energy_kj": column(NUMBER, "Measured energy to train.", POSITIVE, unit="kJ"),
        "energy_scope": column(
            TEXT, "What energy_kj covers: system, accelerators (from their power) or stated."
        ),
        **borrow(MLPERF_RUNS, "final_quality", "quality_metric"),
        "final_loss": column(
            NUMBER,
            "As stated, or final_quality if that is a loss. MLPerf runs stop at a target.",
        ),
        "refiled_of": column(TEXT, "The result that first filed these runs; null if this is it."),
        **TRAINING_SETTINGS,
        **OWN_SETTINGS,
        **borrow(MLPERF_SYSTEMS, "stated_accelerator"),
        **SPECIFICATIONS,
        **HOST_AND_NETWORK,
        **SOFTWARE,
        "correction": column(TEXT, "Why the catalog corrects this result's system, if it does."),
        "suite": _SUITE,
        "site": _SITE,
        **HOST_LINK,
    },
    key=["result_id"],
)

# Not named `source`, which would be ambiguous in the joins with `results` that users have written.
FROM_SOURCE = {"from_source": column(TEXT, "The source that the row rests on.", required=True)}

RUNS = table(
    "runs",
    "One row per single run.",
    {
        "run_id": column(TEXT, "The run; the same in every publication.", required=True),
        "result_id": column(
            TEXT, "Its result; null if it is implausible, or no run like it succeeded."
        ),
        "file": column(TEXT, "Its file, from the round's folder or the inbox on.", required=True),
        **borrow(STATED_RUNS, "line", "status", "failure"),
        "is_scored": column(FLAG, "Whether the run is in the result's mean.", required=True),
        "started_at": column(MOMENT, "Start by the submitter's clock.", unit="UTC"),
        "minutes": column(NUMBER, "Wall time of the run, not scaled.", POSITIVE, unit="min"),
        **borrow(RESULTS, "samples_to_target", "samples_per_second", "tokens_per_second"),
        **borrow(RESULTS, "energy_kj"),
        **borrow(STATED_RUNS, "final_loss"),
        **borrow(MLPERF_RUNS, "final_quality", "quality_metric", "global_batch_size"),
    },
    key=["run_id"],
)

INHOUSE_RUNS = table(
    "inhouse_runs",
    "One row per in-house run, with every field that was read. Specifications are the run's own.",
    {
        **STATED_RUNS.remove_columns(
            [*LOGGED, *OWN_MODEL, *HOST_LINK, *SCHEDULED, *PACE, "confirmed", "excess_mfu"]
        ).columns,
        # Without the limits on new files, which runs stored earlier need not meet.
        **SPECIFICATIONS,
        **HOST_AND_NETWORK,
        **borrow(RUNS, "run_id", "result_id", "file"),
        **borrow(RESULTS, "workload", "accelerator", "energy_kj", "energy_scope"),
        **borrow(RESULTS, "final_quality", "stated_accelerator"),
        "stated_workload": STATED_RUNS.columns["workload"],
        "stated_run_id": STATED_RUNS.columns["run_id"],
        "site": _SITE,
        "implausible": column(
            TEXT, "Why it is not believed; it then has no result unless confirmed."
        ),
        **borrow(STATED_RUNS, "confirmed"),
        **OWN_MODEL,
        **HOST_LINK,
        **SCHEDULED,
        **PACE,
        "job_state": column(TEXT, "How its job ended, as a connected scheduler says."),
        "also_seen_in": column(NAMES, "The other files and sources that hold this run."),
    },
    key=["run_id"],
)

INHOUSE_FILES = table(
    "inhouse_files",
    "One row per file or run folder that in-house runs are held from.",
    {
        **borrow(RUNS, "file"),
        "entry": column(TEXT, "The name by which trainrank withdraw knows it.", required=True),
        "format": column(TEXT, "What kind of file it is.", required=True),
        "is_in_inbox": column(FLAG, "False once its entry was taken out.", required=True),
        "stated_run_count": column(
            WHOLE,
            "Its runs, or a log's GPUs; also those in other files too.",
            POSITIVE,
            required=True,
        ),
    },
    key=["entry", "file"],
)

INHOUSE_CHANGES = table(
    "inhouse_changes",
    "One row per file and time at which in-house runs left it.",
    {
        "changed_at": column(
            MOMENT, "When a run of the pipeline saw it.", unit="UTC", required=True
        ),
        **borrow(RUNS, "file"),
        "change": column(
            TEXT,
            "withdrawn; replaced, by an edit or a new reading; or kept, apart from a new export.",
            one_of("withdrawn", "replaced", "kept"),
            required=True,
        ),
        "run_count": column(WHOLE, "Its runs, or a log's GPUs, that this befell.", required=True),
        "kept_as": column(TEXT, "The copy of replaced runs, or the entry that holds kept ones."),
    },
)

VERIFIED_TIMES = table(
    "verified_times",
    "One row per benchmark, accelerator and count: what in-house runs are held against.",
    {
        **borrow(RESULTS, "workload", "accelerator"),
        "variants": column(NAMES, "The catalog's accelerators that the name may mean."),
        **borrow(RESULTS, "accelerator_count"),
        "least_minutes": column(NUMBER, "The fastest closed result's median run.", unit="min"),
        "most_minutes": column(NUMBER, "That of the slowest.", unit="min"),
        "result_count": column(WHOLE, "Closed results there.", POSITIVE, required=True),
    },
    key=["workload", "accelerator", "accelerator_count"],
)

WARNINGS = table(
    "warnings",
    "One row per reason to read a workload's results with care.",
    {
        **borrow(RESULTS, "workload"),
        "warning": column(TEXT, "The reason, and what helps.", required=True),
        "kind": column(
            TEXT,
            "uneven_repeats, uneven_lengths, missing_measure, unofficial_score, namesake,"
            " similar_name, excess_power, vague_accelerator, implausible_runs, two_versions,"
            " unknown_model or model_failed.",
            required=True,
        ),
    },
    key=["workload", "warning"],
)

QUARANTINE = table(
    "quarantine",
    "One row per rejected file, line or value.",
    {
        **borrow(RESULTS, "round"),
        "file": column(TEXT, "The file or folder, within the source or the home.", required=True),
        **borrow(STATED_RUNS, "line"),
        "reason": column(TEXT, "What is wrong.", required=True),
        "source": column(TEXT, "What read it, such as mlperf, inhouse or prices.", required=True),
        "suite": _SUITE,
    },
)

ROUNDS = table(
    "rounds",
    "One row per round of MLPerf Training in the store.",
    {
        **borrow(RESULTS, "round"),
        "origin": column(
            TEXT,
            "Where it was read: bundle, folder or git.",
            one_of("bundle", "folder", "git"),
            required=True,
        ),
        "revision": column(
            TEXT, "git:COMMIT, or sha256:HASH of the files that were read.", required=True
        ),
        "measured_at": column(MOMENT, "Median start of the round's runs.", unit="UTC"),
        "result_count": column(WHOLE, "Rows in results.", NOT_NEGATIVE, required=True),
        "quarantine_count": column(WHOLE, "Rows in quarantine.", NOT_NEGATIVE, required=True),
        "suite": _SUITE,
    },
    key=["suite", "round"],
)

WORKLOADS = table(
    "workloads",
    "One row per workload that has results.",
    {
        **borrow(RESULTS, "workload"),
        **borrow(WORKLOAD_ENTRIES, "title"),
        "is_benchmark": column(FLAG, "MLPerf's, as against a team's own.", required=True),
        "measure": column(
            TEXT,
            "What its results are compared by: minutes, tokens_per_second or samples_per_second.",
            required=True,
        ),
        "first_round": column(TEXT, "Earliest round with a result."),
        "last_round": column(TEXT, "Latest round with a result."),
        **borrow(ROUNDS, "result_count"),
        "inhouse_count": column(WHOLE, "In-house results among them.", NOT_NEGATIVE, required=True),
        "job_size": column(NUMBER, "Tokens or samples in the job that job_minutes is for."),
    },
    key=["workload"],
)

ACCELERATORS = table(
    "accelerators",
    "One row per accelerator in the catalog.",
    {
        **borrow(RESULTS, "accelerator"),
        **SPECIFICATIONS,
        **borrow(ACCELERATOR_ENTRIES, "link_domain", "aliases"),
        "specification_source": ACCELERATOR_ENTRIES.columns["source"],
        **borrow(ACCELERATOR_ENTRIES, "note"),
        "peak_tflops": column(NUMBER, "Dense BF16 peak, or else FP16.", POSITIVE, unit="TFLOPS"),
        "link_is_bridge": column(FLAG, "Whether its link joins four cards at most.", required=True),
        **HOST_LINK,
    },
    key=["accelerator"],
)

UNKNOWN_NAMES = table(
    "unknown_names",
    "One row per accelerator or benchmark that has results but no entry in the catalog.",
    {
        "kind": column(TEXT, "accelerator or benchmark.", required=True),
        "name": column(TEXT, "The name under which it is ranked.", required=True),
        **borrow(ROUNDS, "result_count"),
    },
    key=["kind", "name"],
)

MODEL_INPUTS = table(
    "model_inputs",
    "One row per model and part, by which the next run tells what it must fit anew.",
    {
        "model": column(TEXT, "A model, such as ranking.", required=True),
        "part": column(TEXT, "A workload, a source, or all.", required=True),
        "digest": column(
            TEXT, "Of the rows, settings and code that it was fitted with.", required=True
        ),
    },
    key=["model", "part"],
)
