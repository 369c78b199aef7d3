"""The `diagnose` command: what is wrong with this host, or with those that files describe."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from trainrank.answers import diagnose_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.check import File, paths_of, step_on_files
from trainrank.answers.open_home import OpenHome
from trainrank.home import Home
from trainrank.host import Host
from trainrank.models.hosts.findings import Finding, find_faults
from trainrank.models.hosts.nccl_checks import Chip

__all__ = ["Diagnosis", "Finding", "diagnose", "judge"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosis(TypedAnswer[Finding]):
    """The answer of `diagnose`: a row for each host and check, worst first."""

    host_count: int


def diagnose(opened: OpenHome, *files: File | Iterable[File]) -> Diagnosis:
    """Judges records and pasted output, with "-" for standard input; or else this host."""
    from trainrank.sources.hosts.given import hosts_in, this_host

    paths = paths_of(files)
    hosts, problems = hosts_in(paths) if paths else ([this_host()], [])
    findings = judge(opened.home, hosts)
    more = step_on_files("To see what the other checks need", "diagnose", paths, "--details")
    return Diagnosis(
        summary=diagnose_notes.summary(findings, len(hosts)),
        findings=list(diagnose_notes.notes(findings)),
        next_steps=diagnose_notes.next_steps(findings, len(hosts)) or [more],
        records=findings,
        warnings=problems,
        host_count=len(hosts),
    )


def judge(home: Home, hosts: Sequence[Host]) -> list[Finding]:
    """All hosts' findings, worst first. Hosts of one name are told apart by their run or file."""
    names, findings = Counter(host.name for host in hosts), []
    for host, own in zip(hosts, find_faults(hosts, _chips(home, hosts)), strict=True):
        name = f"{host.name} ({host.run_id or host.file})" if names[host.name] > 1 else host.name
        findings += [replace(finding, host=name) for finding in own]
    return sorted(findings, key=lambda finding: finding.order)


def _chips(home: Home, hosts: Sequence[Host]) -> dict[str, Chip]:
    if not any(host.tests for host in hosts):
        return {}
    # Here, because the catalog needs pandas.
    from trainrank.catalog.entries import load_catalog
    from trainrank.models.hosts.chips import chips_of

    return chips_of(hosts, load_catalog(home.catalog).accelerators)
