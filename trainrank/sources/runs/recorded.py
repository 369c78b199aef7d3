"""Turns a recorded launch into a run: by its log if a framework's, and else by its wall time."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trainrank import recorder
from trainrank.agreement import agreed, sole_value
from trainrank.host import Host
from trainrank.parsing.folder import Folder
from trainrank.sources.hosts.records import Launch, Node, Summary
from trainrank.sources.logs.cells import STEP_TIME, measured_fields
from trainrank.sources.logs.console import framework_of, read_console
from trainrank.sources.logs.events import Setup, without_unknowns
from trainrank.sources.mlperf.hardware import host_processor
from trainrank.sources.mlperf.software import software_versions

CPU = "CPU"
_VISIBLE = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
_FRAMEWORKS = {"torch": "pytorch", "jax": "jax", "tensorflow": "tensorflow"}
# Frameworks print their steps on the first rank, or on the last.
_LOGS_AT_EACH_END = 8


@dataclass(frozen=True)
class SteadyRun:
    """A run with timed steps in a process's output, and the fields that its log gives."""

    timed_steps: int
    setting_count: int
    fields: Setup


def steady_run(folder: Folder, launch: Launch) -> SteadyRun | None:
    """The run with the most timed steps in the launch's output."""
    runs = []
    for file in (file for file in logs_with_steps(launch) if file in folder.files):
        with folder.rejecting(file):
            found, digest = folder.scan(read_output, file)
            folder.count_as_read(digest)
            runs += found
    return max(runs, key=lambda run: (run.timed_steps, run.setting_count), default=None)


def logs_with_steps(launch: Launch) -> list[str]:
    """The outputs in which to look for steps."""
    ends = launch.processes[:_LOGS_AT_EACH_END] + launch.processes[-_LOGS_AT_EACH_END:]
    return list(dict.fromkeys(f"{process.path}/{recorder.OUTPUT}" for process in ends))


def read_output(file: Path) -> tuple[list[SteadyRun], str]:
    """An output's steady runs and its SHA-256; neither if it is no framework's log."""
    framework = framework_of(file)
    runs, digest = read_console(file, framework) if framework else ([], "")
    steady = (run for run in runs if run.steady)
    return [
        SteadyRun(r.steady.seconds.size, len(r.setup), measured_fields(r)) for r in steady
    ], digest


def recorded_fields(launch: Launch, nodes: list[Node], run: SteadyRun | None) -> Setup:
    logged = dict(run.fields) if run else {}
    for name in (STEP_TIME, "run_name"):
        logged.pop(name, None)
    hosts = [_host_fields(node.host) for node in nodes]
    fields = {
        "workload": launch.job.name,
        **agreed({name: [host.get(name) for host in hosts] for name in hosts[0]}),
        **_framework(launch.first),
        **_hardware(launch, nodes),
        **logged,
        **({"accelerator": CPU, "accelerator_count": 0} if _why_cpu(launch, nodes) else {}),
        **_outcome(launch, has_speed=run is not None),
        **launch.first.stated,
    }
    return without_unknowns(fields)


def notes_on(launch: Launch, nodes: list[Node], run: SteadyRun | None) -> list[str]:
    found, stated = len(launch.by_node), node_count(launch)
    notes = [] if run else ["Its output has no steps that a reader knows, so its wall time counts."]
    if why := _why_cpu(launch, nodes):
        notes.append(f"It is a CPU run, since {why}.")
    if launch.job.runs_elsewhere:
        notes.append(
            "Only the launcher was recorded. Put trainrank record inside it, with the job."
        )
    elif found < stated:
        notes.append(f"It has {found:,} of {stated:,} nodes. Copy all into this one folder.")
    return notes


def node_count(launch: Launch) -> int:
    """The nodes that the launcher states, of which the folder may have only some."""
    first, asked = launch.first, launch.job.launcher.get("--nnodes", "")
    ranks, local = first.number("WORLD_SIZE"), first.number("LOCAL_WORLD_SIZE")
    slurm = "SLURM_JOB_NUM_NODES" if launch.job.runs_elsewhere else "SLURM_STEP_NUM_NODES"
    stated = ranks // local if ranks and local else int(asked) if asked.isdecimal() else None
    return max(len(launch.by_node), stated or first.number(slurm) or 1)


def _outcome(launch: Launch, *, has_speed: bool) -> Setup:
    summaries = [process.summary for process in launch.processes]
    start = min(summary.started_at for summary in summaries)
    statuses = [summary.exit_status for summary in summaries]
    # As with any log, a steady speed counts however the job ended.
    status = "failed" if any(statuses) else "unfinished" if None in statuses else "success"
    seconds = max(summary.seconds or 0 for summary in summaries)
    is_whole = len(launch.by_node) == node_count(launch)
    return {
        "run_id": launch.name,
        "status": "success" if has_speed else status,
        "started_at": datetime.fromtimestamp(start, UTC).isoformat(timespec="milliseconds"),
        "minutes": None if None in statuses else seconds / 60,
        "exit_status": None if has_speed else next(filter(None, statuses), None),
        "job_id": launch.first.variables.get("SLURM_JOB_ID"),
        "hosts": ",".join(sorted(launch.by_node)) if is_whole else None,
        "node_count": node_count(launch),
    }


def _why_cpu(launch: Launch, nodes: list[Node]) -> str | None:
    has_ended_well = all(process.summary.exit_status == 0 for process in launch.processes)
    reasons = {
        "its host shows no accelerator": all(n.host.has_accelerators is False for n in nodes),
        "no GPU was visible to it": _visible(launch.first) == 0,
        "no GPU worked while it ran": has_ended_well and all(n.busy_gpus == 0 for n in nodes),
    }
    holding = (why for why, holds in reasons.items() if holds)
    return None if launch.job.runs_elsewhere else next(holding, None)


def _hardware(launch: Launch, nodes: list[Node]) -> Setup:
    hosts, visible = [node.host for node in nodes], _visible(launch.first)
    limits = {gpu.power_limit_w for host in hosts for gpu in host.gpus}
    is_capped = any(g.power_limit_w != g.default_power_limit_w for h in hosts for g in h.gpus)
    return {
        "accelerator": sole_value(host.accelerator or None for host in hosts),
        "accelerator_count": _accelerator_count(launch, nodes[0], visible),
        "power_cap_w": limits.pop() if is_capped and len(limits) == 1 else None,
    }


def _accelerator_count(launch: Launch, node: Node, visible: int | None) -> int | None:
    """One for each of the launcher's processes; without those, the GPUs that worked."""
    nodes, tasks = node_count(launch), launch.first.number("SLURM_STEP_NUM_TASKS") or 0
    ranks, asked = launch.first.number("WORLD_SIZE"), launch.job.launcher.get("--nproc-per-node")
    if asked and asked.isdecimal():
        return nodes * int(asked)
    # One process on each node may well drive all of its GPUs.
    if (processes := max(ranks or 0, tasks)) > nodes or launch.first.number("LOCAL_WORLD_SIZE"):
        return processes or None
    each = min(filter(None, [node.busy_gpus, visible, node.host.gpu_count]), default=None)
    return each and nodes * each


def _visible(summary: Summary) -> int | None:
    lists = [summary.variables[name] for name in _VISIBLE if name in summary.variables]
    if not lists or lists[0] == recorder.HIDDEN:
        return None
    return len([device for device in lists[0].split(",") if device.strip() not in ("", "-1")])


def _framework(summary: Summary) -> Setup:
    loaded = (package.split("-")[0] for package in reversed(summary.packages))
    return {"framework": next((_FRAMEWORKS[name] for name in loaded if name in _FRAMEWORKS), None)}


def _host_fields(host: Host) -> Setup:
    system = host.versions.get("operating_system", "")
    return {
        **host.versions,
        "operating_system": software_versions("", "", system)["operating_system"] or system or None,
        "hypervisor": host.hypervisor,
        "host_processor": host_processor(host.processor or ""),
        "host_processors_per_node": host.sockets,
        "host_processor_cores": host.cores_per_socket,
    }
