"""Tells `check` and `add` what the hosts in the checked files are, and what is wrong with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from trainrank.answers import trial_notes
from trainrank.answers.check import Checked, step_on_files
from trainrank.answers.diagnose import judge
from trainrank.answers.reader import Tables
from trainrank.decoding import decode
from trainrank.errors import BadFileError, UserError
from trainrank.home import Home
from trainrank.host import Host
from trainrank.host_settings import all_settings
from trainrank.models.hosts.verdict import WARN
from trainrank.sources.hosts import evidence
from trainrank.sources.hosts.environment import COLLECT_ENV, NVIDIA_SMI, read_environment_files
from trainrank.text import counted

_MOST_FAULTS = 5


@dataclass(frozen=True)
class _Described:
    evidence: str


def fault_notes(home: Home, data: Tables) -> list[str]:
    rows = data.table(_Described, "described_hosts")
    return _notes(home, [Host.from_json(row.evidence) for row in rows])


def _notes(home: Home, hosts: Sequence[Host]) -> list[str]:
    faults = [finding for finding in judge(home, hosts) if finding.status == WARN]
    notes = [f"{finding.host}: {finding.found}" for finding in faults[:_MOST_FAULTS]]
    more = f"The hosts have {counted(len(faults) - _MOST_FAULTS, 'more fault')}."
    return notes + [more] * (len(faults) > _MOST_FAULTS)


def evidence_in(paths: list[Path]) -> list[evidence.Evidence]:
    found = []
    for path in paths:
        if path.stat().st_size > evidence.MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of 64 MB.")
        try:
            found += evidence.read_evidence(decode(path.read_bytes()), str(path))
        except BadFileError as error:
            raise UserError(f"{path}, line {error.line}: {error}.") from error
    return found


def files_by_host(paths: list[Path]) -> list[list[Path]]:
    """The files of each host. Hosts that share a file go together."""
    groups = [[Path(one.host.file) for one in own] for own in evidence.by_host(evidence_in(paths))]
    owners = {path: group[0] for group in groups for path in group}
    together: dict[Path, list[Path]] = {}
    for path in paths:
        together.setdefault(owners.get(path, path), []).append(path)
    return list(together.values())


def check_machines(home: Home, paths: list[Path]) -> Checked:
    """The fields that the files would fill in for runs; if they fill in none, the settings."""
    found = evidence_in(paths)
    hosts = evidence.hosts_of(found)
    filling = (one.host.file for one in found if {COLLECT_ENV, NVIDIA_SMI} & set(one.kinds))
    machines = read_environment_files(list(map(Path, dict.fromkeys(filling)))) or [
        {"host": host.name} | all_settings(host) for host in hosts
    ]
    names = list(dict.fromkeys(name for fields in machines for name in fields))
    notes = _notes(home, hosts)
    faults = " It shows a fault." * bool(notes)
    checked = Checked(
        summary=f"This describes {counted(len(machines), 'machine')}, and has no runs.{faults}",
        findings=["Add it together with a file of runs, and it fills in these fields for them."],
        warnings=notes,
        brief_problems=notes,
        has_host_faults=bool(notes),
        columns=names,
        cells=lambda: ([fields.get(name) for name in names] for fields in machines),
        machines=machines,
    )
    adding = step_on_files("To store it alone", "add", paths)
    return replace(checked, next_steps=[*trial_notes.diagnosing(checked, paths), adding])
