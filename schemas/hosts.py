"""Schemas of the hosts that records and tools' output describe, and of what is wrong with them."""

from trainrank.schemas.columns import (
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
    table,
)
from trainrank.schemas.inhouse import STATED_RUNS

_HOST_ID = {"host_id": column(TEXT, "Identifies this description of a host.", required=True)}
_PLACE = {
    "host": column(TEXT, "The host's name, or else that of its file or folder.", required=True),
    "file": column(TEXT, "The first file that describes it.", required=True),
}

# The store's stated_hosts has the same columns, and the inbox's entry.
PULLED_HOSTS = table(
    "pulled_hosts",
    "One row per host of a record or a log in a connected folder.",
    {
        **_PLACE,
        "run_files": column(NAMES, "The files and folders whose runs ran on it."),
        "run_id": column(TEXT, "If it was recorded, the one run among those."),
        "accelerator": column(TEXT, "Its GPUs, as their driver names them."),
        "settings_key": column(TEXT, "If it was recorded, a hash of its settings."),
        "evidence": column(TEXT, "All that is known of it, as JSON.", required=True),
    },
)

HOSTS = table(
    "hosts",
    "One row per description of a host: a node of a recorded run, pasted output, or a log.",
    {
        **_HOST_ID,
        **_PLACE,
        "recorded_at": column(MOMENT, "When its recorded job started.", unit="UTC"),
        **borrow(PULLED_HOSTS, "accelerator"),
        "gpu_count": column(WHOLE, "GPUs that it shows.", POSITIVE),
        **borrow(STATED_RUNS, "host_processor"),
        "cpu_count": column(WHOLE, "Logical CPUs.", NOT_NEGATIVE),
        "usable_cpus": column(NUMBER, "CPUs that the job could use.", POSITIVE),
        "hypervisor": column(TEXT, "Its name; unnamed; or none, for bare metal."),
        "container_runtime": column(TEXT, "Such as Docker; none if no sign of one shows."),
        **borrow(STATED_RUNS, "operating_system", "kernel_version", "driver_version"),
        **borrow(STATED_RUNS, "cuda_version", "cudnn_version", "nccl_version"),
        "cpu_governor": column(TEXT, "Such as performance."),
        "numa_balancing": column(TEXT, "on or off."),
        "numa_binding": column(TEXT, "bound, if each busy process keeps to a node; or unbound."),
        "iommu": column(TEXT, "off, pass-through or translates."),
        "acs": column(TEXT, "redirects, if it does on a switch above a GPU; or off."),
        "gpu_slowdown": column(TEXT, "What cuts the clock of any GPU, or none."),
        "nccl_transport": column(TEXT, "NCCL's network, such as IB or Socket."),
        "warning_count": column(WHOLE, "Its findings that warn.", NOT_NEGATIVE, required=True),
        "host_settings": column(TEXT, "These and all other settings, as a JSON object of texts."),
    },
    key=["host_id"],
)

HOST_FINDINGS = table(
    "host_findings",
    "One row per host and check, as `trainrank diagnose` gives them.",
    {
        **_HOST_ID,
        **_PLACE,
        "check": column(TEXT, "Such as acs or throttling.", required=True),
        "status": column(
            TEXT,
            "warn, ok, or unknown if not seen.",
            one_of("warn", "unknown", "ok"),
            required=True,
        ),
        "found": column(TEXT, "What was found.", required=True),
        "advice": column(TEXT, "What to do; for an unknown, what would tell."),
        "advised_by": column(TEXT, "The document that the advice is from."),
        "command": column(TEXT, "What would change it; for a fault of hardware, look closer."),
        "measured_effect": column(TEXT, "What such a fault has cost elsewhere, if that is known."),
        "severity": column(WHOLE, "Orders warnings, the worst highest; else 0.", NOT_NEGATIVE),
        "settings": column(NAMES, "The settings that it judges, as `compare` names them."),
    },
    key=["host_id", "check"],
)

RUN_HOSTS = table(
    "run_hosts",
    "One row per in-house run and description of a host that it ran on.",
    {"run_id": column(TEXT, "The run, as in inhouse_runs.", required=True), **_HOST_ID},
    key=["run_id", "host_id"],
)
