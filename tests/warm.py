"""Runs the command in a fork of a process that has already imported everything.

It is still a process of its own, which can be killed, but it starts eight seconds sooner.
"""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.preloaded"])
_TIMEOUT_S = 600


def run_warm(arguments, variables, prelude=""):
    """`prelude` is Python to run first."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("stdout", "stderr")]
        with _forked(arguments, variables, prelude, files) as fork:
            fork.join(_TIMEOUT_S)
        return subprocess.CompletedProcess(
            arguments, fork.exitcode, *(f.read_text() for f in files)
        )


def started(*arguments, log, prelude=""):
    """The command under way, with its output in `log`; it is gone afterwards."""
    log.touch()
    return _forked(arguments, dict(os.environ), prelude, [log, log])


@contextmanager
def _forked(arguments, variables, prelude, files):
    fork = _FORKS.Process(target=_main, args=(arguments, variables, prelude, Path.cwd(), files))
    fork.start()
    try:
        yield fork
    finally:
        fork.kill()
        fork.join()


def _main(arguments, variables, prelude, folder, files):
    from trainrank.cli.app import main

    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    for descriptor, file in enumerate(files, start=1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.argv[1:] = arguments
    exec(prelude, {})
    try:
        main()
    finally:
        # A fork skips these, and Prefect sends its last logs in one.
        atexit._run_exitfuncs()
