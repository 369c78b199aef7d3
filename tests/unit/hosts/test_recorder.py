"""The recorder as one file, around real processes: it must leave the job as it would be alone."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.inhouse import write
from tests.processes import wait_until
from trainrank import recorder
from trainrank.sources.hosts.command import job_of

# Without site-packages, so that only the standard library is there.
BARE_PYTHON = [sys.executable, "-I", "-S"]
COUNTS_SIGNALS = """
import signal, time
seen = []
signal.signal(signal.SIGTERM, lambda *_: seen.append(1))
print("ready", flush=True)
while not seen: time.sleep(0.01)
time.sleep(0.4)
raise SystemExit(40 + len(seen))
"""


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Gives the command that records a job, by the file that the recorder writes out."""
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        recorder.main(["--write-script", "record.py"])
    return lambda *job, name="run": [*BARE_PYTHON, "record.py", "--name", name, "--", *job]


def kept(tmp_path, name):
    (file,) = tmp_path.glob(f"trainrank-records/run/*/{name}")
    return json.loads(file.read_text()) if name == recorder.SUMMARY else file.read_bytes()


def started(command, **options):
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, **options)
    first = process.stdout.readline()
    # The recorder has its handlers once it has saved its first summary.
    wait_until(lambda: any(Path().glob(f"*/run/*/{recorder.SUMMARY}")), "the record")
    return process, first


def test_input_output_and_status_pass_through(record, tmp_path):
    data = bytes(range(256)) * 4000
    job = record("sh", "-c", "cat; echo trouble >&2; exit 7")
    done = subprocess.run(job, input=data, capture_output=True)
    assert (done.returncode, done.stdout) == (7, data)
    assert done.stderr.startswith(b"trouble\ntrainrank: recorded in trainrank-records/run;")
    assert kept(tmp_path, "output.log").replace(b"trouble\n", b"") == data
    assert kept(tmp_path, recorder.SUMMARY)["exit_status"] == 7
    assert b"/proc/sys/kernel/osrelease:" in kept(tmp_path, "linux.txt")


def test_joined_streams_keep_their_order(record):
    job = record("sh", "-c", "for n in $(seq 200); do echo $n; echo $n >&2; done")
    lines = subprocess.check_output(job, stderr=subprocess.STDOUT, text=True).split("\n")
    assert lines[:400] == [str(n) for n in range(1, 201) for _ in range(2)]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whether_sent_to_the_recorder_or_to_all(record, send):
    process, _ = started(record(*BARE_PYTHON, "-c", COUNTS_SIGNALS))
    send(process.pid, signal.SIGTERM)
    assert process.wait(20) == 41


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_job_ends_by_the_signal_and_so_does_the_recorder(record, tmp_path, number):
    process, _ = started(record("sh", "-c", "echo ready; exec sleep 60"))
    process.send_signal(number)
    # The output ends only when the job has.
    assert (process.communicate(timeout=20)[0], process.returncode) == (b"", -number)
    status = kept(tmp_path, recorder.SUMMARY).get("exit_status")
    assert status == (None if number == signal.SIGKILL else -number)


def test_an_ignored_signal_stays_ignored(record):
    job = ["nohup", *record("sh", "-c", "kill -HUP $$; echo alive")]
    assert subprocess.check_output(job) == b"alive\n"


def test_a_closed_reader_ends_the_job_as_a_pipe_would(record):
    process, _ = started(record("yes"))
    process.stdout.close()
    assert process.wait(20) == -signal.SIGPIPE


def test_what_the_job_leaves_running_can_go_on_writing(record):
    job = record("sh", "-c", "(until [ -e go ]; do sleep 0.05; done; echo late) & echo early")
    process, first = started(job)
    assert (first, process.wait(20)) == (b"early\n", 0)
    write(Path("go"), "")
    assert process.stdout.read() == b"late\n"


def test_a_terminal_stays_a_terminal_and_open_files_stay_open(record):
    ours, theirs = pty.openpty()
    reading, writing = os.pipe()
    job = record("bash", "-c", f"[ -t 1 ] && echo terminal >&{writing}")
    assert subprocess.run(job, stdout=theirs, pass_fds=[writing]).returncode == 0
    assert os.read(reading, 100) == b"terminal\n"
    for end in (ours, theirs, reading, writing):
        os.close(end)


def test_no_tool_and_no_folder_costs_the_job_nothing(record, tmp_path):
    assert subprocess.run(record("/bin/sh", "-c", "exit 3"), env={"PATH": "/no"}).returncode == 3
    assert subprocess.run(record("no-such-job", name="absent")).returncode == 127
    write(tmp_path / "trainrank-records/taken", "a file")
    done = subprocess.run(record("sh", "-c", "echo ran; exit 4", name="taken"), capture_output=True)
    assert (done.returncode, done.stdout, b"unrecorded" in done.stderr) == (4, b"ran\n", True)


def test_no_secret_is_kept_even_if_the_job_prints_it(record, tmp_path):
    variables = {"HF_TOKEN": "secret-one", "NCCL_AUTH_KEY": "secret-two", "PROJECT": "secret-3"}
    variables |= {"NCCL_ALGO": "Ring", "PATH": os.environ["PATH"]}
    job = record("sh", "-c", 'echo "$HF_TOKEN" "$@"', "sh", "--api-key", "secret-four", "--lr=0.1")
    assert b"secret-one --api-key secret-four" in subprocess.check_output(job, env=variables)
    files = [path for path in tmp_path.glob("trainrank-records/**/*") if path.is_file()]
    assert [file.name for file in files if b"secret-" in file.read_bytes()] == []
    summary = kept(tmp_path, recorder.SUMMARY)
    assert (summary["variables"], summary["command"][-1]) == ({"NCCL_ALGO": "Ring"}, "--lr=0.1")


def test_secrets_that_a_script_traces_are_not_kept(record, tmp_path):
    script = (
        "export HF_TOKEN=secret-a; : --api-key secret-b https://me:secret-c@host; echo 9 tokens/s"
    )
    subprocess.run(record("sh", "-x", str(write(tmp_path / "launch.sh", script))), check=True)
    log = kept(tmp_path, "output.log")
    assert (b"secret-" in log, log.count(b"[hidden]"), b"9 tokens/s" in log) == (False, 3, True)


def test_the_job_gets_the_variables_as_they_were_and_runs_without_an_output(record, tmp_path):
    assert subprocess.check_output(record("/usr/bin/env"), env={"A": "=1"}) == b"A==1\n"
    subprocess.run(["sh", "-c", '"$@" >&-', "sh", *record("touch", "ran")], check=True)
    assert (tmp_path / "ran").exists()


@given(
    st.from_regex(r"[a-z]{3}\d[A-Za-z0-9]{4,40}", fullmatch=True),
    st.sampled_from(
        [
            *(["--token", "{}"], ["--wandb_api_key={}"], ["HF_TOKEN={}"], ["-p", "{}"], ["{}"]),
            *(["--url", "https://me:{}@host/x"], ["--db", "me:{}"], ["logger.password={}"]),
            *(["-c", "export A_SECRET='x {}'; run"], ["-H", "Authorization: Bearer {}"]),
            *(["--config", '{{"key": "{}"}}'], ["--data=https://host/x?sig={}"], ["-p{}"]),
        ]
    ),
)
def test_a_secret_on_the_command_line_is_hidden_in_every_form(secret, form):
    words, _ = recorder.without_secrets(["sh", *(part.format(secret) for part in form)])
    assert secret not in " ".join(words)


def test_the_jobs_own_cpus_and_variables_count(record, tmp_path):
    waits = "import glob, time\nwhile not any(b'worker_cpus' in open(f, 'rb').read()"
    waits += " for f in glob.glob('*/run/*/*.json')): time.sleep(0.02)"
    cpu = min(os.sched_getaffinity(0))
    job = ["env", "OMP_NUM_THREADS=3", "taskset", "-c", str(cpu), *BARE_PYTHON, "-c", waits]
    subprocess.run(record(*job), check=True, timeout=30)
    summary = kept(tmp_path, recorder.SUMMARY)
    assert (summary["worker_cpus"], summary["variables"]["OMP_NUM_THREADS"]) == ([[cpu]], "3")


def test_the_sampler_stops_with_the_job(record, tmp_path):
    tool = write(
        tmp_path / "bin/amd-smi", "#!/bin/sh\n[ $1 = metric ] || exit\necho $$\nexec sleep 60"
    )
    tool.chmod(0o755)
    job = record("sh", "-c", "until [ -s */run/*/gpus.csv ]; do sleep 0.02; done")
    subprocess.run(job, env={"PATH": f"{tool.parent}:{os.environ['PATH']}"}, check=True)
    status = Path(f"/proc/{int(kept(tmp_path, 'gpus.csv'))}/cmdline")
    wait_until(lambda: not recorder._read(status), "the sampler's end", 20)
    assert recorder._read(status) == ""


def test_nodes_of_one_launch_choose_one_name_and_lone_jobs_their_own(monkeypatch):
    by_options = ["torchrun", "--nnodes=2", "--rdzv-id", "77", "train.py"]
    assert recorder.launch_name(by_options) == "torchrun-77"
    assert recorder.launch_name(["torchrun", "--nnodes=1", "train.py"]).endswith(f"-{os.getpid()}")
    for name, value in {"STEP_NUM_TASKS": "2", "JOB_ID": "41", "STEP_ID": "3"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert recorder.launch_name(by_options) == "slurm-41.3"


@pytest.mark.parametrize(
    ("command", "name", "arguments"),
    [
        (
            "taskset -c 0 python -u train.py --lr 0.1 --fast",
            "train",
            {"--lr": "0.1", "--fast": "set"},
        ),
        ("torchrun --nnodes 2 --master-addr node01 -m ours.fit a.b=3", "ours.fit", {"--a.b": "3"}),
        ("env A=1 /opt/bin/all_reduce_perf -b 8 --key [hidden]", "all_reduce_perf", {"-b": "8"}),
        ("bash run.sh config.yaml", "run", {"arguments": "config.yaml"}),
    ],
)
def test_the_job_is_found_behind_its_launchers(command, name, arguments):
    job = job_of(command.split())
    assert (job.name, job.arguments) == (name, arguments)
