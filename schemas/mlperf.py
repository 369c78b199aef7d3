"""Schemas of the stored tables that hold the systems, results and runs of MLPerf rounds."""

from pandera.pandas import Check

from trainrank.rounds import ROUND_PATTERN
from trainrank.schemas.columns import (
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    between,
    borrow,
    column,
    one_of,
    table,
)

IS_ROUND = Check.str_matches(f"^{ROUND_PATTERN}$", error='a round in quotes, such as "5.1"')
ROUND = column(TEXT, "MLPerf Training round, such as 5.1.", IS_ROUND, required=True)
_YEAR_3000_MS = 32_503_680_000_000
# Far past any real figure, and far enough from overflow to add and multiply safely.
_HUGE = 10**18

HOST_AND_NETWORK = {
    "host_processor": column(TEXT, "Model of the host's processors."),
    "host_processors_per_node": column(WHOLE, "Host processors in one node.", POSITIVE),
    "host_processor_cores": column(
        WHOLE, "Cores as stated: mostly per processor, from some submitters per node.", POSITIVE
    ),
    "host_memory_gb": column(
        NUMBER, "Host memory of one node; 1 TB counts as 1,024.", between(4, 1_000_000), unit="GB"
    ),
    "network_fabric": column(TEXT, "Compute network: infiniband, ethernet, omnipath or slingshot."),
    "network_gbit_s": column(
        NUMBER, "Stated speed of one node's compute network, all ports.", POSITIVE, unit="Gbit/s"
    ),
    "cooling": column(TEXT, "Stated cooling: air, liquid, hybrid or immersion."),
    "stated_power_w": column(
        NUMBER, "Power limit per accelerator as stated, not measured.", POSITIVE, unit="W"
    ),
}

SOFTWARE = {
    "framework": column(TEXT, "Frameworks that the system names, joined by +."),
    "framework_version": column(TEXT, "The framework's own version, where just one is stated."),
    "container_version": column(TEXT, "NVIDIA container release, where just one is stated."),
    "cuda_version": column(TEXT, "CUDA toolkit version; in-house, failing that, the driver's."),
    "cuda_driver_version": column(TEXT, "Version of the CUDA driver library."),
    "driver_version": column(TEXT, "Version of the host's NVIDIA kernel driver."),
    "cudnn_version": column(TEXT, "cuDNN version."),
    "nccl_version": column(TEXT, "NCCL version."),
    "rocm_version": column(TEXT, "ROCm version."),
    "kernel_version": column(TEXT, "Linux kernel version."),
    "operating_system": column(TEXT, "Host operating system and its version."),
}

TRAINING_SETTINGS = {
    "global_batch_size": column(WHOLE, "Samples per optimizer step.", POSITIVE, unit="samples"),
    "micro_batch_size": column(WHOLE, "Samples per forward pass.", POSITIVE, unit="samples"),
    "tensor_parallel": column(WHOLE, "Degree of tensor parallelism.", POSITIVE),
    "pipeline_parallel": column(WHOLE, "Degree of pipeline parallelism.", POSITIVE),
    "context_parallel": column(WHOLE, "Degree of context parallelism.", POSITIVE),
    "expert_parallel": column(WHOLE, "Degree of expert parallelism.", POSITIVE),
    "precision": column(TEXT, "Lowest precision in linear layers, as logged from round 6.1."),
}

MLPERF_SYSTEMS = table(
    "mlperf_systems",
    "One row per system file.",
    {
        "round": ROUND,
        "path": column(TEXT, "The system file, within the round.", required=True),
        "submitter": column(TEXT, "Organisation that submitted the result.", required=True),
        "system": column(TEXT, "The submitter's identifier of the system.", required=True),
        "system_name": column(TEXT, "The system's name as the submitter shows it."),
        "division": column(
            TEXT, "closed (same model and method, so comparable) or open.", required=True
        ),
        "availability": column(
            TEXT, "At submission: on_premise, cloud, available (either), preview or research."
        ),
        "node_count": column(WHOLE, "Nodes in the system.", between(1, 10**6), required=True),
        "accelerators_per_node": column(
            WHOLE, "Accelerators in one node.", between(0, 10**6), required=True
        ),
        "stated_accelerator": column(TEXT, "The accelerator as the submitter spells it."),
        "stated_memory_gb": column(
            NUMBER, "Memory per accelerator as stated.", POSITIVE, unit="GB"
        ),
        **HOST_AND_NETWORK,
        **SOFTWARE,
    },
    key=["round", "submitter", "system"],
    checks=[
        Check(
            lambda rows: (rows.accelerators_per_node == 0) | rows.stated_accelerator.notna(),
            error="the system has accelerators, but accelerator_model_name is missing",
        )
    ],
)

MLPERF_STACKS = table(
    "mlperf_stacks",
    "One row per benchmark for which a system file lists software of its own.",
    {
        **borrow(MLPERF_SYSTEMS, "round", "submitter", "system"),
        "benchmark": column(TEXT, "The benchmark's name, in lower case.", required=True),
        **SOFTWARE,
    },
    key=["round", "submitter", "system", "benchmark"],
)

MLPERF_RESULTS = table(
    "mlperf_results",
    "One row per folder of logs.",
    {
        "round": ROUND,
        "path": column(TEXT, "The logs' folder, within the round.", required=True),
        **borrow(MLPERF_SYSTEMS, "submitter", "system"),
        "benchmark": column(TEXT, "The benchmark's name as filed.", required=True),
        "scaling_factor": column(
            NUMBER,
            "Factor that the review put on the time; 1 if none.",
            between(0.1, 10),
            required=True,
        ),
        "log_count": column(WHOLE, "Logs in the folder, readable or not.", POSITIVE, required=True),
    },
    key=["round", "path"],
)

MLPERF_RUNS = table(
    "mlperf_runs",
    "One row per log of a run that started.",
    {
        "round": ROUND,
        "path": column(TEXT, "The run's log, within the round.", required=True),
        "status": column(
            TEXT,
            "success, failed (stopped short of the target) or unfinished (no stop logged).",
            one_of("success", "failed", "unfinished"),
            required=True,
        ),
        "start_ms": column(
            NUMBER, "Time of run_start.", between(0, _YEAR_3000_MS), unit="ms", required=True
        ),
        "stop_ms": column(NUMBER, "Time of run_stop.", between(0, _YEAR_3000_MS), unit="ms"),
        "final_quality": column(
            NUMBER, "The benchmark's quality metric at the last evaluation.", between(-_HUGE, _HUGE)
        ),
        "quality_metric": column(TEXT, "Which metric that is, where the benchmark has several."),
        "samples_count": column(NUMBER, "samples_count of the last evaluation.", between(0, _HUGE)),
        "epoch_num": column(NUMBER, "epoch_num of the last evaluation.", between(0, _HUGE)),
        "step_num": column(NUMBER, "step_num of the last evaluation.", between(0, _HUGE)),
        "train_samples": column(NUMBER, "The last train_samples event.", between(0, _HUGE)),
        "system_power_w": column(
            NUMBER, "Mean measured power of all nodes and switches.", between(1, _HUGE), unit="W"
        ),
        **TRAINING_SETTINGS,
    },
    key=["round", "path"],
    checks=[
        Check(
            lambda rows: (rows.stop_ms >= rows.start_ms + 1).fillna(rows.status != "success"),
            error="run_stop has no time later than run_start",
        )
    ],
)

ROUND_TABLES = (MLPERF_SYSTEMS, MLPERF_STACKS, MLPERF_RESULTS, MLPERF_RUNS)
