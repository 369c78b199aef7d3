"""Draws what is wrong with hosts, then what is fine and what could not be seen."""

from collections.abc import Iterator

from trainrank.answers.diagnose import Diagnosis, Finding
from trainrank.answers.diagnose_notes import WORDING, faults_by_check, purpose_of
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.rows import grouped
from trainrank.text import counted, first_few

_TEXT = {"Host", "Hosts", "Check", "Result", "Found", "What to do", "What would tell"}
_MOST_HOSTS = 3


def draw_diagnosis(answer: Diagnosis) -> list[Part]:
    faults, names_hosts = faults_by_check(answer.records), answer.host_count > 1
    others = [finding for finding in answer.records if finding.status != "warn"]
    seen = grouped((one for one in others if not one.is_unseen), lambda f: (f.status, f.check))
    unknown = grouped((one for one in others if one.status == "unknown"), lambda f: f.check)
    return [
        Table([_fault_cells(alike, names_hosts=names_hosts) for alike in faults], _TEXT),
        *(part for alike in faults for part in _in_full(alike, names_hosts=names_hosts)),
        Table(
            [_result_cells(alike, names_hosts=names_hosts) for alike in seen.values()],
            _TEXT,
            "Checks that found no fault" * bool(faults),
        ),
        Table(
            [_unknown_cells(alike, names_hosts=names_hosts) for alike in unknown.values()],
            _TEXT,
            "Checks that had too little to go on",
        ),
    ]


def _fault_cells(alike: list[Finding], *, names_hosts: bool) -> Cells:
    first = alike[0]
    differs = any(finding.found != first.found for finding in alike)
    return {
        "Host": first_few([finding.host for finding in alike], 1) * names_hosts,
        "Found": "On the first: " * differs + first.found,
        "What to do": WORDING[first.check].remedy,
    }


def _in_full(alike: list[Finding], *, names_hosts: bool) -> Iterator[Part]:
    """All that one check found, below its advice; then its command, unfolded."""
    first = alike[0]
    rows = [
        {"Hosts": _hosts(same) * names_hosts, "Found": found}
        for found, same in grouped(alike, lambda finding: finding.found).items()
    ]
    title = f"On {WORDING[first.check].subject}: {first.advice} ({first.advised_by})"
    yield Table(rows, _TEXT, title)
    yield f"{purpose_of(first, names_host=names_hosts)}:\n  {first.command}"


def _result_cells(alike: list[Finding], *, names_hosts: bool) -> Cells:
    first = alike[0]
    is_same = all(finding.found == first.found for finding in alike)
    return {
        "Check": WORDING[first.check].subject.removeprefix("the "),
        "Result": "fine" if first.status == "ok" else "unclear",
        "Hosts": counted(len(alike), "host") * names_hosts,
        "Found": first.found if is_same else "It differs by host; --format csv has each.",
    }


def _unknown_cells(alike: list[Finding], *, names_hosts: bool) -> Cells:
    return {
        "Check": WORDING[alike[0].check].subject.removeprefix("the "),
        "Hosts": counted(len(alike), "host") * names_hosts,
        "What would tell": (alike[0].advice or "").removeprefix("To tell, give: "),
    }


def _hosts(findings: list[Finding]) -> str:
    return first_few([finding.host for finding in findings], _MOST_HOSTS)
