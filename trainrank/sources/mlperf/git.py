"""Asks a git repository for its newest commit, and checks out only that commit's data."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from trainrank.errors import SourceError, SourceTimeoutError
from trainrank.sources.mlperf.round_folder import DATA_FOLDERS
from trainrank.urls import is_remote, without_credentials

FETCH_LIMIT_S = 1800
# A mirror that was pushed to often has a HEAD that names a branch it lacks.
_REFS = ("HEAD", "refs/heads/main", "refs/heads/master")
# Hosts answer 401 as well as 404 for a repository that does not exist.
_NO_SUCH_REPOSITORY = re.compile(
    r"repository .*not found|could not read (username|password)|authentication failed"
    r"|error: 40[134]|does not appear to be a git repository|repository not exported",
    re.I,
)
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
}
# Set when trainrank is started from a git hook; they would redirect every command.
_INHERITED_REPOSITORY = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}


@dataclass(frozen=True)
class Tip:
    ref: str
    commit: str


def is_repository(folder: Path) -> bool:
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return is_bare or (folder / ".git").exists()


def find_tip(location: str, timeout_s: float) -> Tip | None:
    """A repository's newest commit; None if there is no such repository, or nothing in it."""
    try:
        listing = _git("ls-remote", "--", location, *_REFS, timeout_s=timeout_s)
    except SourceError as error:
        if _NO_SUCH_REPOSITORY.search(str(error)):
            return None
        raise
    commits = {ref: commit for commit, ref in re.findall(r"^(\w+)\t(\S+)$", listing, re.M)}
    return next((Tip(ref, commits[ref]) for ref in _REFS if ref in commits), None)


@contextmanager
def checkout(location: str, timeout_s: float, scratch: Path | None) -> Iterator[tuple[Path, str]]:
    """A temporary folder with the tip's results and systems, and the tip's commit.

    No clone is kept, so neither a force-push nor a killed run leaves one to repair.
    """
    tip = find_tip(location, timeout_s)
    if tip is None:
        raise SourceError("the repository is gone")
    with TemporaryDirectory(prefix="trainrank-", dir=scratch) as temporary:
        # Apart, so that no link in the tree can lead into git's own files.
        repository, tree = Path(temporary, "git"), Path(temporary, "tree")
        tree.mkdir()
        _prepare(repository, location)
        options = (f"--git-dir={repository}", f"--work-tree={tree}", *_overrides(timeout_s))
        fetch = (*options, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
        try:
            _git(*fetch, "--depth=1", "--filter=blob:none", "origin", tip.ref)
        except SourceError as error:
            if "dumb http" not in str(error):
                raise
            # A plain web server can only hand over everything. Start afresh: the filter has
            # marked the repository as partial, and git would then call itself without end.
            shutil.rmtree(repository)
            _prepare(repository, location)
            _git(*fetch, "origin", tip.ref)
        _git(*options, "checkout", "--quiet", "--no-recurse-submodules", "--detach", "FETCH_HEAD")
        yield tree, _git(*options, "rev-parse", "HEAD").strip()


def _overrides(timeout_s: float) -> list[str]:
    settings = {
        "core.hooksPath": os.devnull,
        "core.fsmonitor": "false",
        "core.sparseCheckout": "true",
        "core.sparseCheckoutCone": "false",
        "maintenance.auto": "false",
        "http.lowSpeedLimit": "1",
        # A host may be silent for a while as it packs, hence four times the wait.
        "http.lowSpeedTime": str(max(1, round(4 * timeout_s))),
    }
    return [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]


def _prepare(repository: Path, location: str) -> None:
    _git("init", "--quiet", "--bare", "--template=", str(repository))
    configure = (f"--git-dir={repository}", "config", "--")
    _git(*configure, "core.bare", "false")
    _git(*configure, "remote.origin.url", location)
    if not is_remote(location):
        # Without this a mirror on disk would send every file, not just the data.
        allow = "-c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true"
        _git(*configure, "remote.origin.uploadpack", f"git {allow} upload-pack")
    info = repository / "info"
    info.mkdir()
    (info / "sparse-checkout").write_text("".join(f"/*/{name}/\n" for name in DATA_FOLDERS))
    # Outranks the repository's own .gitattributes, which could name a filter program to run.
    (info / "attributes").write_text("* -filter -text -ident -working-tree-encoding\n")


def _git(*arguments: str, timeout_s: float = FETCH_LIMIT_S) -> str:
    inherited = {k: v for k, v in os.environ.items() if k not in _INHERITED_REPOSITORY}
    try:
        process = subprocess.Popen(
            ["git", *arguments],
            env=inherited | _ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            # No terminal for ssh to prompt on, and a group in which to end git's helpers too.
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise SourceError("git is not installed") from error
    with process:
        try:
            output, complaint = process.communicate(timeout=timeout_s)
        except subprocess.TimeoutExpired as error:
            raise SourceTimeoutError(f"no answer within {timeout_s:g} s") from error
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        raise _failure(complaint)
    return output


def _failure(complaint: str) -> SourceError:
    message = " ".join(without_credentials(complaint).replace("fatal: ", "").split())[-400:]
    return SourceTimeoutError(message) if "too slow" in message else SourceError(message)
