"""A real Slurm cluster of two nodes with made-up GPUs, in one folder and a network of its own."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.processes import background, wait_until

_CLIENTS = ("sacct", "sbatch", "scancel", "scontrol", "srun")
_DAEMONS = ("mariadbd", "munged", "slurmdbd", "slurmctld", "slurmd")
# slurmdbd listens on every address, hence a network with loopback alone. There, Slurm resolves
# no address unless the machine has one besides 127.0.0.1.
_NETWORK = "ip link set lo up && ip address add 127.0.0.2/8 dev lo && touch up && exec sleep 600"
_MUNGE = "munged -F -f -S {folder}/munge --key-file key --pid-file munge.pid --seed-file seed"
_MARIADB = (
    "mariadbd --no-defaults --user=root --skip-grant-tables --datadir={folder}/data"
    " --socket={folder}/mariadb --innodb-log-file-size=4M --debug-no-sync"
)
_FILES = {
    "key": "a key that only this test knows, of 32 bytes or more",
    "gres.conf": "Name=gpu Type=a100 File=/dev/null\nName=gpu Type=a100 File=/dev/zero\n",
    "slurmdbd.conf": """
AuthInfo=socket={folder}/munge
DbdHost=localhost
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
""",
    "slurm.conf": """
ClusterName=north
AuthInfo=socket={folder}/munge,cred_expire=5
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
ProctrackType=proctrack/pgid
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={folder}/munge
AccountingStorageTRES=gres/gpu,gres/gpu:a100
GresTypes=gpu
NodeName=gpu01 Port=6821 CPUs=8 Gres=gpu:a100:2 NodeHostname=localhost NodeAddr=127.0.0.1
NodeName=gpu02 Port=6822 CPUs=8 Gres=gpu:a100:2 NodeHostname=localhost NodeAddr=127.0.0.1
PartitionName=all Nodes=ALL Default=YES
""",
}


def can_run():
    is_installed = all(map(shutil.which, [*_CLIENTS, *_DAEMONS, "ip", "unshare", "nsenter"]))
    return is_installed and subprocess.run(["unshare", "--net", "true"]).returncode == 0


@contextmanager
def slurm_cluster(folder):
    """Starts the daemons, and gives a PATH on which sacct and the like reach them."""
    for name, text in _FILES.items():
        (folder / name).touch(0o600)
        (folder / name).write_text(text.format(folder=folder))
    for name in ("data", "bin"):
        (folder / name).mkdir()
    with ExitStack() as stack:

        def start(name, command, is_ready):
            log = folder / f"{name}.log"
            process = stack.enter_context(background(command, log, cwd=folder))
            wait_until(lambda: is_ready() or process.poll() is not None, name, 60)
            assert process.poll() is None, log.read_text()
            return process

        network = start("net", ["unshare", "--net", "sh", "-c", _NETWORK], (folder / "up").exists)
        stack.callback(_end_all_in, Path(f"/proc/{network.pid}/ns/net").readlink())
        inside = f"nsenter --net --target {network.pid} env SLURM_CONF={folder}/slurm.conf"
        sockets = Path(f"/proc/{network.pid}/net/tcp")
        for command, port in {
            _MUNGE: None,
            _MARIADB + " --bind-address=127.0.0.1": 3306,
            "slurmdbd -D": 6819,
            "slurmctld -D -i": 6817,
            "slurmd -D -N gpu01": 6821,
            "slurmd -D -N gpu02": 6822,
        }.items():
            words = f"{inside} {command.format(folder=folder)}".split()
            start(port, words, lambda p=port: not p or f":{p:04X} " in sockets.read_text())
        for name in _CLIENTS:
            (folder / "bin" / name).touch(0o755)
            script = f'#!/bin/sh\nexec {inside} {shutil.which(name)} "$@"\n'
            (folder / "bin" / name).write_text(script)
        yield f"{folder}/bin{os.pathsep}{os.environ['PATH']}"


def _end_all_in(network):
    """Ends the processes in the cluster's own network. A job's slurmstepd outlives its slurmd."""
    assert network != Path("/proc/self/ns/net").readlink()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "ns/net").readlink() == network:
                os.kill(int(process.name), signal.SIGKILL)
