#!/usr/bin/env python3
"""Runs a job, and keeps its output, its time, its GPUs' telemetry and a description of its host.

This is all of `trainrank record`. It needs only Python 3.8, so it can be copied into a container.
It keeps what the tools print and parses nothing: `trainrank diagnose` and `trainrank add` do that.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import itertools
import json
import os
import re
import resource
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, NoReturn

SUMMARY, OUTPUT, TELEMETRY = "trainrank-record.json", "output.log", "gpus.csv"
HIDDEN = "[hidden]"
# Past this the output is only passed on, since a full disk would end the job.
MOST_OUTPUT_BYTES = 4 * 2**30
TOOLS = {
    "nvidia-smi-q.txt": "nvidia-smi -q",
    "nvidia-smi-topo.txt": "nvidia-smi topo -m",
    "amd-smi.json": "amd-smi static --asic --json",
    "lscpu.txt": "lscpu",
    "numactl.txt": "numactl -H",
    "lspci.txt": "lspci -vvv",
    "df.txt": "df -k /dev/shm",
}
SAMPLERS = (
    "nvidia-smi --format=csv -l 5 --query-gpu=timestamp,index,uuid,name,temperature.gpu,power.draw,"
    "power.limit,utilization.gpu,clocks.sm,clocks_throttle_reasons.active",
    "amd-smi metric -p -c -t -u -w 5 --csv",
)
LINUX_FILES = """
    proc/cmdline proc/meminfo proc/self/limits proc/1/cgroup etc/os-release
    proc/sys/kernel/osrelease proc/sys/kernel/numa_balancing opt/rocm/.info/version
    sys/devices/system/cpu/cpufreq/policy*/scaling_[dg][ro]* sys/kernel/iommu_groups/*/type
    sys/kernel/mm/transparent_hugepage/enabled sys/module/amdgpu/version
    sys/module/nvidia_peermem/initstate sys/class/infiniband/*/ports/*/[rs][at]*te
    sys/fs/cgroup/cpu.max sys/fs/cgroup/cpu/cpu.cfs_*_us
"""
# Of these, only whether they are there.
MARKS = """
    .dockerenv run/.containerenv .singularity.d var/run/secrets/kubernetes.io
    sys/kernel/iommu_groups dev/nvidia[0-9]* dev/kfd dev/dxg dev/accel* dev/neuron* dev/vfio/[0-9]*
"""
ALLOWED = re.compile(
    r"(?:NCCL|RCCL|OFI_NCCL|TORCH_NCCL|GLOO|NVTE|FI|UCX|OMP|KMP|MKL|HSA|XLA|CUBLAS|CUDNN)_\w+"
    r"|TORCH(?:DYNAMO|INDUCTOR|_COMPILE|_CUDNN|_DISTRIBUTED|_ALLOW)_\w+|OPENBLAS_NUM_THREADS"
    r"|PYTORCH_\w*(?:ALLOC_CONF|MEMORY_CACHING)|NVIDIA_(?:TF32_OVERRIDE|PYTORCH_VERSION)"
    r"|CUDA_(?:LAUNCH_BLOCKING|DEVICE_MAX_CONNECTIONS|MODULE_LOADING|VERSION)"
    r"|(?:CUDA|HIP|ROCR)_VISIBLE_DEVICES|(?:LOCAL_|GROUP_)?(?:RANK|WORLD_SIZE)|ENROOT_PID"
    r"|SLURM_(?:JOB_ID|PROCID|NODEID|STEP_NUM_NODES|STEP_NUM_TASKS|JOB_NUM_NODES)"
)
SECRET_NAME = re.compile(
    r"token(?!s|iz)|key(?!s)|secret|pass|[_-]pwd|cred|auth|cookie|login|webhook|_pat$", re.I
)
# In the job's output, as after `set -x`: a secret behind its name, by its shape, or in an address.
# Each starts with a plain word, which is far faster to search for than one pattern for all.
_NAMES = b"TOKEN KEY SECRET PASSWORD token secret password api.key sig".split()
_VALUE = rb"[^\s\"',;&]{6,}"
PRINTED_SECRETS = [
    *(re.compile(rb"(%s[\"']?(?:=|: )[\"']?)%s" % (n, _VALUE)) for n in _NAMES),
    re.compile(rb"(-(?:token|key|secret|password) )" + _VALUE),
    re.compile(rb"(Bearer )" + _VALUE),
    re.compile(rb"(hf_)\w{30,}"),
    re.compile(rb"(://[^\s/:@]{0,99}:)[^\s/@]{1,200}(?=@)"),
]
PLAIN = re.compile(r"[\w.,:+^=~/-]*")
RANDOM = re.compile(r"(?=[^\W_]*\d)[^\W_]{16}|[^\W_]{24}")
PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU")


def without_secrets(command: list[str]) -> tuple[list[str], list[str]]:
    """The command's words with only what is surely no secret, and the secrets that it names.

    Kept are options, numbers, programs, files, and an option's value if it is a plain word.
    """
    kept, secrets, option = [], [], ""
    for argument in command:
        for word in argument.split():
            named = re.fullmatch(r"([\w.+-]+=)(.*)", word)
            name, value = (named[1], named[2]) if named else ("", word)
            if not named and re.fullmatch(r"--[A-Za-z][\w.-]*|-[A-Za-z]", word):
                kept.append(option := word)
                continue
            is_secret = bool(SECRET_NAME.search(name) or SECRET_NAME.search(option))
            is_kept = not is_secret and _is_harmless(value, name or option)
            # Any other hidden word may be a plain one, which the output needs.
            if is_secret or (not is_kept and re.search(r"\d", value)):
                secrets.append(value.strip("'\";&|)"))
            kept.append(name + (value if is_kept else HIDDEN))
            option = option if is_secret else ""
        option = option if argument.split()[-1:] == [option] else ""
    return kept, secrets


def _is_harmless(value: str, option: str) -> bool:
    if not PLAIN.fullmatch(value) or RANDOM.search(value) or re.search(r"\w:[^\d/]", value):
        return False
    if option.startswith("--") or option.endswith("=") or option == "-m":
        return True
    is_number = re.fullmatch(r"[\d.,e-]{1,12}", value) and option != "-p"
    return bool(is_number or value.endswith(".py") or os.path.lexists(value) or shutil.which(value))


def allowed(variables: dict[str, str]) -> dict[str, str]:
    return {
        name: HIDDEN if RANDOM.search(value) or "@" in value else value
        for name, value in sorted(variables.items())
        if ALLOWED.fullmatch(name) and not SECRET_NAME.search(name)
    }


def launch_name(command: list[str]) -> str:
    """A name that all processes of one launch arrive at; for a lone process, one of its own."""
    env, line = os.environ.get, " ".join(command)
    if env("SLURM_STEP_NUM_TASKS", "1") != "1":
        return f"slurm-{env('SLURM_JOB_ID')}.{env('SLURM_STEP_ID')}"
    if env("WORLD_SIZE", "1") != "1":
        return f"torchrun-{env('MASTER_ADDR')}-{env('MASTER_PORT')}"
    if re.search(r"--nnodes[= ](?!1\b)|--nnodes[= ]1:", line):
        meeting = re.findall(r"--(?:rdzv.id|master.port)[= ](\S+)", line)
        return "-".join(["torchrun", *meeting])
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.getpid()}"


def new_folder(run: Path) -> Path:
    """This process's own folder in the run's. No earlier record is written over."""
    rank = os.environ.get("RANK") or os.environ.get("SLURM_PROCID")
    name = _file_name(host_name() + (f"-rank{rank}" if rank else ""))
    run.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (folder := run / (name if number == 1 else f"{name}-{number}")).mkdir()
            break
    return folder


def host_name() -> str:
    # A container may have a name of its own.
    return os.environ.get("SLURMD_NODENAME") or os.uname().nodename


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", text)[:100]


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def describe_host(folder: Path) -> None:
    """Writes what Linux and each tool say of this host, as far as they are there and allowed."""
    with contextlib.suppress(OSError):
        (folder / "linux.txt").write_text("".join(_linux_lines()), "utf-8")
    for file in TOOLS:
        _run_tool(folder, file)


def _linux_lines() -> list[str]:
    """As `grep -H . FILE...` prints them, which is how a user would paste them."""
    lines = []
    for pattern in (*LINUX_FILES.split(), *MARKS.split()):
        with contextlib.suppress(OSError):
            for path in sorted(Path("/").glob(pattern)):
                text = _read(path) if pattern in LINUX_FILES.split() else "present"
                if path.name == "cmdline":
                    text = " ".join(without_secrets(text.split())[0])
                lines += [f"{path}:{line}\n" for line in text.splitlines()]
    return lines


def _run_tool(folder: Path, file: str) -> None:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(TOOLS[file].split(), stdout=subprocess.PIPE, timeout=60, **_apart())
        if done.stdout:
            (folder / file).write_bytes(done.stdout)


def _apart() -> dict[str, Any]:
    """How tools are started: in English, in UTC, and out of reach of the job's terminal."""
    env = {**os.environ, "LC_ALL": "C", "TZ": "UTC", "PYTHONUNBUFFERED": "1"}
    env["PATH"] = f"{env.get('PATH', os.defpath)}:/usr/sbin:/sbin:/opt/rocm/bin"
    silent = dict.fromkeys(("stdin", "stderr"), subprocess.DEVNULL)
    return {"env": env, "start_new_session": True, **silent}


def _start_sampler(folder: Path) -> subprocess.Popen[bytes] | None:
    for command in (line.split() for line in SAMPLERS):
        if shutil.which(command[0], path=_apart()["env"]["PATH"]):
            with contextlib.suppress(OSError), (folder / TELEMETRY).open("wb") as file:
                return subprocess.Popen(command, stdout=file, preexec_fn=_die_with_us, **_apart())
    return None


def _die_with_us() -> None:
    """Has Linux pass on the one signal that cannot be caught. 1 is PR_SET_PDEATHSIG."""
    with contextlib.suppress(AttributeError, OSError):
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)


def look_at_job(pid: int) -> dict[str, Any]:
    """The CPUs, variables and libraries of the job's busiest processes, whatever started them."""
    stats = {int(p.parent.name): _read(p) for p in Path("/proc").glob("[0-9]*/stat")}
    fields = {one: stat.rpartition(")")[2].split() for one, stat in stats.items() if stat}
    family = {pid} & fields.keys()
    while born := {one for one, stat in fields.items() if int(stat[1]) in family} - family:
        family |= born
    ticks = {one: int(fields[one][11]) + int(fields[one][12]) for one in family}
    workers = sorted(one for one in family if 2 * ticks[one] >= max(ticks.values()))
    busiest = Path(f"/proc/{max(workers, key=lambda one: (ticks[one], one))}")
    sites = set(re.findall(r" (/\S*?-packages)/", _read(busiest / "maps")))
    names = (path.name for site in sites for path in Path(site).glob("[jnt]*.dist-info"))
    wanted = r"(?:torch|jax|tensorflow|nvidia_(?:nccl|cudnn|cuda_runtime)\w*)-"
    return {
        "worker_cpus": [_cpus_of(worker) for worker in workers],
        "packages": sorted(name for name in names if re.match(wanted, name)),
        "variables": allowed(_variables_of(busiest)),
    }


def _variables_of(process: Path) -> dict[str, str]:
    """Those that it was started with. Python itself adds LC_CTYPE to its own."""
    with contextlib.suppress(OSError):
        texts = os.fsdecode((process / "environ").read_bytes()).split("\0")
        return dict(text.split("=", 1) for text in texts if "=" in text[1:] and text[0] != "=")
    return {}


def _cpus_of(pid: int) -> list[int]:
    # Of all its threads, since OpenMP may pin each to a core of its own.
    threads = [int(path.name) for path in Path(f"/proc/{pid}/task").iterdir()]
    return sorted({cpu for thread in threads for cpu in os.sched_getaffinity(thread)})


def _watch(folder: Path, pid: int, summary: dict[str, Any], ended: threading.Event) -> None:
    """Looks ever more seldom, so that a long job is seen at work and a short one at all."""
    for wait in (0.1 * 2.5**turn for turn in range(11)):
        if ended.wait(wait):
            return
        with contextlib.suppress(OSError, ValueError):
            seen = look_at_job(pid)
            # A process that is ending has let go of its libraries.
            summary.update({name: value for name, value in seen.items() if value})
            _save(folder, summary)
        # Links and clocks tell more under load.
        if wait > 20 and (folder / "nvidia-smi-q.txt").exists():
            _run_tool(folder, "nvidia-smi-q.txt")


def _save(folder: Path, summary: dict[str, Any]) -> None:
    with contextlib.suppress(OSError):
        draft = folder / f".{threading.get_ident()}"
        draft.write_text(json.dumps(dict(summary)) + "\n")
        draft.replace(folder / SUMMARY)


def _channel(stream: int) -> tuple[int, int]:
    """The two ends of what the job writes to. It is a terminal if the stream is one."""
    if not os.isatty(stream):
        return os.pipe()
    import fcntl
    import termios
    import tty

    ours, theirs = os.openpty()
    tty.setraw(theirs)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, fcntl.ioctl(stream, termios.TIOCGWINSZ, bytes(8)))
    return ours, theirs


def _copy_output(streams: dict[int, int], file: Path, secrets: list[bytes]) -> None:
    """Passes each channel on to its stream, and its whole lines to the file, until all close."""
    rest, room = dict.fromkeys(streams, b""), MOST_OUTPUT_BYTES
    try:
        log = os.open(file, os.O_WRONLY | os.O_CREAT, 0o666)
    except OSError:
        log, room = -1, 0
    while streams:
        for channel in select.select(list(streams), [], [])[0]:
            data = _pass_on(channel, streams[channel])
            text = rest[channel] + data
            end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
            end = end if data and len(text) - end < 2**16 else len(text)
            text, rest[channel] = text[:end], text[end:]
            with contextlib.suppress(OSError):
                room -= os.write(log, _masked(text, secrets)) if room > 0 else 0
            if not data:
                os.close(channel)
                del streams[channel]


def _masked(text: bytes, secrets: list[bytes]) -> bytes:
    for secret in secrets:
        text = text.replace(secret, HIDDEN.encode())
    for pattern in PRINTED_SECRETS:
        text = pattern.sub(rb"\1" + HIDDEN.encode(), text)
    return text


def _pass_on(channel: int, stream: int) -> bytes:
    """What was passed on. Nothing means that one end has closed, and the other is to learn it."""
    try:
        data = unsent = os.read(channel, 2**16)
        while unsent:
            try:
                unsent = unsent[os.write(stream, unsent) :]
            except BlockingIOError:
                select.select([], [stream], [])
    except OSError:
        return b""
    return data


def _start_copier(file: Path, secrets: list[str]) -> tuple[list[int], int]:
    """The job's stdout and stderr, and a pipe that closes when all their output is passed on.

    A process of its own copies them, so that what the job leaves running can go on writing.
    """
    # Streams that end in one place share a channel, which keeps their order.
    channels = {
        stream: _channel(stream) for stream in ([1] if os.path.sameopenfile(1, 2) else [1, 2])
    }
    ends, (done, working) = [theirs for _, theirs in channels.values()], os.pipe()
    if os.fork() == 0:
        try:
            for name in PASSED_ON:
                signal.signal(getattr(signal, name), signal.SIG_IGN)
            for end in (0, *ends):
                os.close(end)
            hidden = sorted({os.fsencode(s) for s in secrets if len(s) >= 6}, key=len)[::-1]
            _copy_output({ours: stream for stream, (ours, _) in channels.items()}, file, hidden)
        finally:
            os._exit(0)
    for end in (working, *(ours for ours, _ in channels.values())):
        os.close(end)
    return ends, done


def _forward_signals(job: subprocess.Popen[bytes]) -> None:
    """Passes on the signals that were sent to the recorder alone.

    A terminal, Slurm and torchrun signal the job too, and a second signal may cut its checkpoint
    short. An idle process beside the job tells: it dies of a signal that was sent to all.
    """

    def idle() -> subprocess.Popen[bytes] | None:
        with contextlib.suppress(OSError):
            waiting, null = ["/bin/sh", "-c", "ulimit -c 0; read line"], subprocess.DEVNULL
            return subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=null, stderr=null)
        return None

    witness = idle()

    def forward(number: int, _: object) -> None:
        nonlocal witness
        with contextlib.suppress(subprocess.TimeoutExpired):
            if witness and witness.wait(0.1) == -number:
                witness = idle()
                return
        job.send_signal(number)

    for number in (getattr(signal, name) for name in PASSED_ON):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)


def _wait(job: subprocess.Popen[bytes]) -> tuple[int, float]:
    """The job's status and the time of its end."""
    ends: list[tuple[int, float]] = []
    waiter = threading.Thread(target=lambda: ends.append((job.wait(), time.monotonic())))
    waiter.start()
    # Python handles signals only in this thread, and one that another thread took wakes no wait.
    while waiter.is_alive():
        waiter.join(0.25)
    return ends[0]


def record(command: list[str], folder: Path, values: list[str]) -> int:
    """Runs the job, and returns its exit status: negative if a signal ended it."""
    words, secrets = without_secrets(command)
    secrets += [value for name, value in os.environ.items() if SECRET_NAME.search(name)]
    summary: dict[str, Any] = {"format": 1, "host": host_name(), "command": words}
    values = [pair for pair in values if not SECRET_NAME.search(pair.partition("=")[0])]
    summary.update(set=values, variables=allowed(dict(os.environ)), started_at=time.time())
    ends, copied = _start_copier(folder / OUTPUT, secrets)
    env = _variables_of(Path("/proc/self")) or None
    start = time.monotonic()
    # An MPI launcher hands its job open files.
    job = subprocess.Popen(
        command, stdout=ends[0], stderr=ends[-1], env=env, close_fds=False, preexec_fn=_die_with_us
    )
    for end in ends:
        os.close(end)
    _forward_signals(job)
    is_first = os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", "0")) == "0"
    sampler, ended = _start_sampler(folder) if is_first else None, threading.Event()
    _save(folder, summary)
    watcher = threading.Thread(target=_watch, args=(folder, job.pid, summary, ended), daemon=True)
    describer = threading.Thread(target=describe_host, args=(folder,), daemon=True)
    for thread in (watcher, describer) if is_first else (watcher,):
        thread.start()
    status, stop = _wait(job)
    summary.update(seconds=stop - start, exit_status=status)
    ended.set()
    if sampler:
        sampler.terminate()
    _save(folder, summary)
    select.select([copied], [], [], 2)
    if is_first:
        describer.join(1 if status < 0 else 20)
    return status


def _arguments(arguments: list[str] | None, program: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(program, description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--name", help="the run's name; by default its launcher's, or the time")
    add("--to", default="trainrank-records", metavar="FOLDER", help="default: %(default)s")
    add(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="a fact, as in provider=aws",
    )
    add("--write-script", metavar="FILE", help="write the recorder out as one file, and stop")
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="the job to run")
    given = parser.parse_args(arguments)
    given.command = given.command[given.command[:1] == ["--"] :]
    if not (given.command or given.write_script):
        parser.error("name the job, as in: -- python train.py")
    if not all(re.fullmatch(r"[\w-]+=.+", pair) for pair in given.set):
        parser.error('--set takes a field, "=" and a value')
    return given


def _say(message: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(f"trainrank: {message}\n"))


def main(arguments: list[str] | None = None, program: str | None = None) -> NoReturn:
    given = _arguments(arguments, program)
    if given.write_script:
        shutil.copyfile(__file__, given.write_script)
        Path(given.write_script).chmod(0o755)
        sys.exit(0)
    run = Path(given.to) / _file_name(given.name or launch_name(given.command))
    try:
        status = record(given.command, _folder_or_go_without(run, given.command), given.set)
    except (FileNotFoundError, PermissionError) as error:
        _say(f"{given.command[0]}: {error.strerror}")
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
    if os.environ.get("RANK", os.environ.get("SLURM_PROCID", "0")) == "0":
        _say(f"recorded in {run}; trainrank diagnose and trainrank add read that folder")
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status if status >= 0 else 128 - status)


def _folder_or_go_without(run: Path, command: list[str]) -> Path:
    try:
        # A closed stream's number would be taken by the next file that is opened.
        for stream in (0, 1, 2):
            os.fstat(stream)
        return new_folder(run)
    except OSError as error:
        _say(f"cannot record in {run} ({error.strerror}), so the job runs unrecorded")
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(command[0], command)


if __name__ == "__main__":
    main()
