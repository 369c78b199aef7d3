"""Checks NCCL's network, and holds nccl-tests against the links and against like tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trainrank.host import Collective, Host
from trainrank.models.hosts.verdict import NOT_SEEN, OK, STATUSES, UNKNOWN, WARN, Verdict
from trainrank.text import counted, figure

# Below this size, latency sets the pace.
_LARGE_BYTES = 2**27
# Healthy nodes reach 78% to 107% of NVLink's rate. PCIe is shared, and crosses sockets.
_LEAST_OF_LINK, _LEAST_OF_MESH, _LEAST_OF_PCIE = 0.5, 0.3, 0.15
# Half of one 100 Gbit/s port, the least that a fabric for training has.
_LEAST_OF_ANY_FABRIC_GB_S = 6.25
# Healthy nodes agree within 1%. A network is shared, and varies more.
_BEHIND_IN_NODE, _BEHIND_ACROSS = 1.1, 1.25
# These use every link at once. The rest are held only against like tests.
_RINGS = ("all_reduce", "all_gather", "reduce_scatter")


@dataclass(frozen=True)
class Chip:
    """An accelerator's links, as the catalog has them: both directions together."""

    vendor: str | None
    architecture: str | None
    link_gb_s: float | None
    link_domain: int | None
    host_link_gb_s: float | None


def nccl_transport(host: Host) -> Verdict:
    if host.transport is None:
        return NOT_SEEN
    if host.transport == "FastSocket":
        return Verdict(UNKNOWN, "NCCL uses FastSocket, which is TCP. Is there no faster network?")
    if host.transport != "Socket":
        return Verdict(OK, f"NCCL uses the network {host.transport}.")
    if host.spans_nodes is False:
        return Verdict(OK, "NCCL names sockets as its network, but the job has one node.")
    where = " between nodes." if host.spans_nodes else ". That is harmless only on one node."
    return Verdict(WARN, f"NCCL uses TCP sockets{where}")


def shape(test: Collective) -> tuple[object, ...]:
    """What two tests must share to be compared."""
    return test.name, test.accelerator, test.rank_count, len(test.nodes)


# By a test's shape and a message's size: the best bus bandwidth, and where it is from.
Best = Mapping[tuple[object, ...], tuple[float, str]]


def best_of(hosts: Sequence[Host]) -> Best:
    best: dict[tuple[object, ...], tuple[float, str]] = {}
    for host in hosts:
        for test in (test for test in host.tests if test.rank_count and not test.failure):
            for size, rate in test.bus_bandwidth.items():
                key = (*shape(test), size)
                best[key] = max(best.get(key, (0, "")), (rate, _title(host, test)))
    return best


def _title(host: Host, test: Collective) -> str:
    return host.name if host.name == test.file_name else f"{host.name}, {test.file_name}"


def nccl_bandwidth(host: Host, chips: Mapping[str, Chip], best: Best) -> Verdict:
    """The verdict on the worst test; of equals, on the first."""
    verdicts = [_judge(test, host, chips.get(test.accelerator or ""), best) for test in host.tests]
    rings = [v for v, test in zip(verdicts, host.tests, strict=True) if test.name in _RINGS]
    warnings = [verdict for verdict in verdicts if verdict.status == WARN]
    chosen = warnings or rings or verdicts or [NOT_SEEN]
    return min(chosen, key=lambda verdict: STATUSES.index(verdict.status))


def _judge(test: Collective, host: Host, chip: Chip | None, best: Best) -> Verdict:
    name = test.name.replace("_", "-") if test.name != "collective" else "The test"
    where = f" of {counted(test.rank_count, 'GPU')} on {counted(len(test.nodes), 'node')}"
    subject = name.capitalize() + where * bool(test.rank_count)
    if len({other.file_name for other in host.tests}) > 1:
        subject += f" ({test.file_name})"
    if test.failure:
        return Verdict(WARN, f"{subject} failed: {test.failure}.")
    size = max(test.bus_bandwidth)
    rate = test.bus_bandwidth[size]
    found = f"{subject} reaches {figure(rate)} GB/s at {_size(size)}"
    if test.rank_count == 1:
        return Verdict(UNKNOWN, "A test of one GPU uses no link.")
    top, leader = best.get((*shape(test), size), (0, ""))
    behind = _BEHIND_IN_NODE if len(test.nodes) == 1 else _BEHIND_ACROSS
    if size >= _LARGE_BYTES and top > behind * rate > 0:
        slower = f"{top / rate:.1f} times slower than the {figure(top)} GB/s of {leader}"
        return Verdict(WARN, f"{found}, {slower}.")
    if size < _LARGE_BYTES or test.name not in _RINGS or not test.rank_count:
        return Verdict(UNKNOWN, f"{found}. Only an all-reduce of 128 MiB or more shows the links.")
    verdict = _against_links(test, host, chip, rate, found)
    if test.stops_early and verdict.status == OK:
        return Verdict(UNKNOWN, f"{found}, and there its output stops. Did the test hang?")
    return verdict


def _against_links(
    test: Collective, host: Host, chip: Chip | None, rate: float, found: str
) -> Verdict:
    limit = _within_node(test, host, chip) if chip else None
    is_across = len(test.nodes) > max(_nodes_in_domain(test, chip), 1)
    if is_across and host.port_gbit_s:
        # Each GPU of the test drives one port at most.
        ports = sorted(host.port_gbit_s, reverse=True)[: test.rank_count // len(test.nodes)]
        network = (sum(ports) / 8, _LEAST_OF_LINK, "a node's network ports")
        limit = min(limit or network, network, key=lambda one: one[0] * one[1])
    elif is_across and rate < _LEAST_OF_ANY_FABRIC_GB_S:
        return Verdict(
            WARN,
            f"{found}, which is {figure(8 * rate)} Gbit/s: the pace of TCP, and not of a fabric.",
        )
    elif is_across and not (limit and limit[1] >= _LEAST_OF_MESH and rate >= limit[0] * limit[1]):
        return Verdict(UNKNOWN, f"{found}. The network's rate is not known; add ibstat's output.")
    if limit is None:
        return Verdict(UNKNOWN, f"{found}. The catalog has no links for {test.accelerator}.")
    most, least_share, links = limit
    share = f"{rate / most:.0%} of the {figure(most)} GB/s of {links}"
    return Verdict(WARN if rate < least_share * most else OK, f"{found}, {share}.")


def _nodes_in_domain(test: Collective, chip: Chip | None) -> int:
    """How many such nodes the accelerators' own link joins, as in a rack of GB200."""
    return ((chip and chip.link_domain) or 0) * len(test.nodes) // test.rank_count


def _within_node(test: Collective, host: Host, chip: Chip) -> tuple[float, float, str] | None:
    """The rate of one direction, the least share of it that is healthy, and the link's name."""
    # A card's bridge is an extra, which most servers lack.
    is_card = (chip.link_domain or 8) <= 4
    is_bridged = test.rank_count <= (chip.link_domain or 0) and any(
        g.nvlinks for g in host.topology
    )
    if not chip.link_gb_s or (is_card and not is_bridged):
        return (chip.host_link_gb_s / 2, _LEAST_OF_PCIE, "PCIe") if chip.host_link_gb_s else None
    # Without a switch, a GPU's links are divided among the others on its board, of which the test
    # may use only some. NVIDIA's boards of four have none.
    is_nvidia, is_old = chip.vendor == "NVIDIA", chip.architecture in ("Pascal", "Volta")
    used = min((test.rank_count - 1) / (3 if is_nvidia and not is_old else 7), 1)
    if is_nvidia:
        return chip.link_gb_s / 2, _LEAST_OF_LINK * used, "NVLink"
    return chip.link_gb_s / 2, _LEAST_OF_MESH * used, "the GPUs' links"


def _size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    return f"{size / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB')[power]}"
