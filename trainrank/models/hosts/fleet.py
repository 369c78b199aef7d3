"""Finds the odd node: the one whose settings differ from those of most hosts like it."""

from collections import Counter
from collections.abc import Sequence

from trainrank.host import Host
from trainrank.host_settings import all_settings, is_label, machine_settings
from trainrank.models.hosts.verdict import NOT_SEEN, OK, UNKNOWN, WARN, Verdict, some
from trainrank.rows import grouped
from trainrank.text import counted


def odd_nodes(hosts: Sequence[Host]) -> list[Verdict]:
    """A fleet is the nodes of one recorded run; or else a site's hosts with one accelerator."""
    sizes = Counter(_run_of(host) for host in hosts if host.run_id)

    def fleet_of(place: int) -> tuple[bool, object]:
        host = hosts[place]
        is_one_run = sizes[_run_of(host)] > 1
        return is_one_run, _run_of(host) if is_one_run else (host.site, host.accelerator)

    verdicts: dict[int, Verdict] = {}
    for (is_one_run, _), places in grouped(range(len(hosts)), fleet_of).items():
        verdicts |= zip(places, _judge([hosts[n] for n in places], is_one_run), strict=True)
    return [verdicts[n] for n in range(len(hosts))]


def _run_of(host: Host) -> tuple[str, str | None]:
    """A recorded host's file is in its process's folder, within its run's."""
    return host.file.rsplit("/", 2)[0], host.run_id


def _judge(fleet: list[Host], is_one_run: bool) -> list[Verdict]:
    settings = [_settings(host, is_one_run) for host in fleet]
    # A machine that was recorded again and again has one vote: its last.
    by_time = sorted(zip(fleet, settings, strict=True), key=lambda pair: pair[0].recorded_at or 0)
    voters = {_machine(host): own for host, own in by_time if own}
    votes: dict[str, Counter[str]] = {}
    for own in voters.values():
        for name, value in own.items():
            votes.setdefault(name, Counter())[value] += 1
    shared = {name: counts for name, counts in votes.items() if counts.total() > 1}
    return [_verdict(own, shared, is_one_run) for own in settings]


def _machine(host: Host) -> tuple[str, str]:
    return host.name, "" if host.run_id else host.file


def _settings(host: Host, is_one_run: bool) -> dict[str, str]:
    own = all_settings(host) if is_one_run else machine_settings(host)
    own |= {"gpu_count": str(host.gpu_count)} if host.gpu_count else {}
    # Each node's own place in the job is among its options.
    return {n: value for n, value in own.items() if not (is_label(n) or n.startswith("-"))}


def _verdict(own: dict[str, str], votes: dict[str, Counter[str]], is_one_run: bool) -> Verdict:
    compared = [name for name in own if name in votes]
    odd, split = [], []
    for name in compared:
        (usual, count), total = votes[name].most_common(1)[0], votes[name].total()
        if own[name] != usual and 2 * count > total:
            odd.append(f"{name} is {own[name]}, against {usual} on {count} of {total} hosts")
        elif 2 * count <= total:
            split.append(name)
    if odd:
        return Verdict(WARN, f"It is the odd one: {'; '.join(odd)}.")
    if split:
        # Within one job, a difference matters whichever node is the odd one.
        found = f"The hosts differ in {some(split)}, and no value has a majority."
        return Verdict(WARN if is_one_run else UNKNOWN, found)
    same = f"It is like most other hosts in {counted(len(compared), 'setting')}."
    return Verdict(OK, same) if compared else NOT_SEEN
