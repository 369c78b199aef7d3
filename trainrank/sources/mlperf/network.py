"""Turns the prose of a system file's network fields into the compute network's fabric and speed."""

import re
from dataclasses import dataclass, replace

# The fastest port that is sold. A larger figure is of several ports together.
_FASTEST_PORT_GBIT_S = 800
# Slower ports than this are what a server has on board, beside its compute network.
_COMPUTE_PORT_GBIT_S = 100

_ROLE = re.compile(r"\b(compute|storage|management)\b *:", re.I)
_NOISE = re.compile(
    r"^[^:,;]*\bnode:|\bpci[- ]?e(?:xpress)?[ gen\d.]*x\d+\b|\b(?:no|not|without) infiniband", re.I
)
_SEPARATOR = re.compile(r"(?:[;+]| and | plus )(?![^()]*\))", re.I)
_COMMA = re.compile(r",(?!\d{3})(?![^()]*\))")
_BRACKETS = re.compile(r"\([^()]*\)")
_NOT_FOR_COMPUTE = re.compile(
    r"management|\bmgmt|storage|\bvpc\b|control plane|front.?end|general.purpose|\bbmc\b"
    r"|^\d+ ?x(?!.*\b(?:to|via|on|with)\b).*\bswitch(?:es)?$",
    re.I,
)
# "GB/s" in these fields is mostly a PCIe figure, so only bits count.
_SPEED = re.compile(
    r"(?:(?<![\w.-])(?P<before>\d{1,2}) ?[xX×*] ?|(?<![\w.]))"
    r"(?P<amount>\d,\d{3}|\d{1,5}(?:\.\d+)?)[ -]?"
    r"(?P<unit>[GT]b|[gt]b(?=ps|it|e\b|/s)|G(?:BASE|BE|igabit|ig|E)?\b)"
    r"(?:[\w/]* ?[x×*] ?(?P<after>\d{1,2})\b)?"
)
# A capital X counts only at the start: the 4X of "InfiniBand 4X EDR" is a port's width.
_COUNT = re.compile(
    r"(?<![\w.-])(\d{1,2})(?: ?[x×*](?![a-z]{2}\b)| (?:cards|NICs|HCAs|adapters))"
    r"|^(\d{1,2})(?:X\b|$| (?![GT](?:b|B|ig|\b)|(?:ports )?per (?!node|host)))"
)
_COUNT_WORDS = {"one": "1x", "two": "2x", "four": "4x", "eight": "8x", "sixteen": "16x"}
_TOTAL = re.compile(r"total|aggregate", re.I)
_EACH = re.compile(r"each|per (?:card|nic|port|adapter)|breakout", re.I)
_PER_ACCELERATOR = re.compile(r"(?<!one )(?<!1 )(?<!rail )per (?:gpu|chip|accelerator)", re.I)
_PER_NODE = re.compile(r"per (?:node|host)", re.I)
_FABRICS = {
    r"infiniband|\bib\b": "infiniband",
    r"omni-?path": "omnipath",
    r"slingshot": "slingshot",
    r"ethernet|roce": "ethernet",
}
# A rate only hints at its fabric: NVIDIA also says NDR of cards that run Ethernet.
_RATES = {r"\b[ehnx]dr": "infiniband", r"gbe\b|gbase": "ethernet"}


@dataclass(frozen=True)
class _Link:
    """A node's ports of one kind. `gbit_s` is of one port, or without a count possibly of all."""

    fabrics: list[str]
    count: int | None = None
    gbit_s: float | None = None

    @property
    def is_slow(self) -> bool:
        return (self.gbit_s or 0) < _COMPUTE_PORT_GBIT_S

    @property
    def total_gbit_s(self) -> float | None:
        return self.gbit_s and self.gbit_s * (self.count or 1)


def network(text: str, cards: str = "", port_mbit_s: str = "") -> tuple[str | None, float | None]:
    """Fabric and Gbit/s per node of the links marked for compute, else of the fastest listed.

    The arguments are host_networking, host_network_card_count and network_speed_mbit. The last
    two only settle what the first leaves open.
    """
    link = _completed(_compute_link(text), _compute_link(cards))
    # Fewer than four digits are gigabits in the wrong field, or no network to train on.
    if link.count and not link.gbit_s and re.fullmatch(r"\d{1,4},?\d{3}", port_mbit_s):
        link = replace(link, gbit_s=int(port_mbit_s.replace(",", "")) / 1000)
    return next(iter(link.fabrics), None), link.total_gbit_s


def _completed(stated: _Link, cards: _Link) -> _Link:
    shared = [fabric for fabric in cards.fabrics if fabric in stated.fabrics]
    if stated.fabrics and cards.fabrics and not shared:
        return stated
    fabrics = shared or stated.fabrics or cards.fabrics
    if stated.count and (stated.gbit_s or (cards.count or 0) < stated.count):
        return replace(stated, fabrics=fabrics)
    if (cards.total_gbit_s or 0) > (stated.gbit_s or 0):
        return replace(cards, fabrics=fabrics)
    # Cards of a known speed that add up to no more leave the stated figure as the total.
    count = None if cards.gbit_s else stated.count or cards.count
    return _Link(fabrics, count, stated.gbit_s)


def _compute_link(text: str) -> _Link:
    roles = _ROLE.split(_NOISE.sub("", text))
    labelled = dict(zip((role.lower() for role in roles[1::2]), roles[2::2], strict=True))
    parts = [
        part
        for clause in _SEPARATOR.split(labelled.get("compute", roles[0]))
        for part in _listed(clause)
        if "compute" in part.lower() or not _NOT_FOR_COMPUTE.search(part)
    ]
    links = [_link(part) for part in parts]
    main = max(links, key=lambda link: link.total_gbit_s or 0, default=_Link([]))
    rivals = [link for link in links if _outweighs(link, main)]
    main = max(rivals, key=lambda link: link.count or 0, default=main)
    if not main.count and not main.gbit_s:
        return _Link(_fabrics(", ".join(parts)))
    # As "RoCE v2" in "8x Pollara, 400 Gb/s each, RoCE v2".
    remarks = (p for p, k in zip(parts, links, strict=True) if not k.count and not k.gbit_s)
    return replace(main, fabrics=main.fabrics or _fabrics(", ".join(remarks)))


def _listed(clause: str) -> list[str]:
    """The parts between commas. A speed stays with the cards before it, if they lack one."""
    parts: list[str] = []
    for part in map(str.strip, _COMMA.split(clause)):
        cards, link = _link(parts[-1] if parts else ""), _link(part)
        is_speed = _SPEED.match(part) or not link.is_slow
        if cards.count and not cards.gbit_s and is_speed and not _COUNT.search(part):
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    return parts


def _outweighs(link: _Link, fastest: _Link) -> bool:
    """Whether cards of no stated speed may be the compute network, and not the fastest stated."""
    return not link.gbit_s and (link.count or 0) > (0 if fastest.is_slow else fastest.count or 1)


def _link(text: str) -> _Link:
    first, space, rest = text.partition(" ")
    text = _COUNT_WORDS.get(first.lower(), first) + space + rest
    # Brackets after a speed only break it down, as in "3200 Gbps (8x 400 Gb)".
    plain = _BRACKETS.sub(" ", text)
    said = plain if _SPEED.search(plain) else text
    speeds = list(_SPEED.finditer(said))
    count = _count(said if any(map(_ports, speeds)) else text)
    if not speeds:
        return _Link(_fabrics(text), count)
    if _PER_ACCELERATOR.search(said):
        return _Link(_fabrics(text))
    if said != plain and _ports(speeds[0]) == _count(plain) == count and not _EACH.search(said):
        # "8x ConnectX-7 (8x 400G)" says the count twice.
        count = None
    elif not count and len(speeds) < len(_SPEED.findall(text)):
        # What is broken down is a total, which no count from another field may multiply.
        count = 1
    return _Link(_fabrics(text), *_count_and_speed(count, speeds, said))


def _count(text: str) -> int | None:
    """The number of cards, apart from the ports that a speed names, as in 4x200 Gb/s."""
    found = _COUNT.search(_SPEED.sub("~", text))
    return int(found[1] or found[2]) if found else None


def _count_and_speed(
    count: int | None, speeds: list[re.Match[str]], text: str
) -> tuple[int | None, float | None]:
    """A figure for the whole node counts as one port, so that nothing multiplies it again."""
    first, ports = speeds[0], _ports(speeds[0])
    figures = {_gbit_s(speed) * (_ports(speed) or 1) for speed in speeds}
    if len(figures) > 1:
        # Unless one is the sum, a list of speeds is what the card supports, not what it ran at.
        return (1, max(figures)) if min(figures) * (count or 1) == max(figures) else (count, None)
    if ports:
        return (count or 1) * ports, _gbit_s(first)
    is_large = _gbit_s(first) > _FASTEST_PORT_GBIT_S
    is_total = is_large or _TOTAL.search(text) or (not count and _PER_NODE.search(text))
    return 1 if is_total and not _EACH.search(text) else count, _gbit_s(first)


def _ports(speed: re.Match[str]) -> int | None:
    ports = speed["before"] or speed["after"]
    return int(ports) if ports else None


def _gbit_s(speed: re.Match[str]) -> float:
    return float(speed["amount"].replace(",", "")) * (1000 if speed["unit"][0] in "Tt" else 1)


def _fabrics(text: str) -> list[str]:
    """The fabrics that a text names, the likeliest for training first."""
    named, hinted = (
        [fabric for words, fabric in kinds.items() if re.search(words, text, re.I)]
        for kinds in (_FABRICS, _RATES)
    )
    return named or hinted
