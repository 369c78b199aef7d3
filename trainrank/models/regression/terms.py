"""Names and parses the outcomes and terms that a regression can have."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import combinations

from trainrank.errors import UserError

# A column, or the columns of an interaction.
Term = tuple[str, ...]

OUTCOMES = {
    "throughput": "throughput",
    "time_to_train": "time to train",
    "samples_to_target": "samples to target",
    "final_loss": "final loss",
}
MAX_TERMS = 15
ALPHA = 0.05
# A row is a gross outlier only if the other rows miss it by more than this factor.
GROSS_FACTOR = 3
COMPUTE = "peak_tflops"
# An outcome, or what follows from one, would explain itself.
MEASUREMENTS = {
    *OUTCOMES,
    *("minutes", "minutes_sd", "accelerator_minutes", "samples_per_second", "tokens_per_second"),
    *("throughput_spread", "mfu", "energy_kj", "final_quality", "scaling_factor"),
}
_LABELS = {
    "memory_gb": "memory",
    "link_gb_s": "link bandwidth",
    "link_is_bridge": "a bridge as the link",
    "tensor_cores": "tensor cores",
    "peak_tflops": "peak compute",
    "memory_bandwidth_gb_s": "memory bandwidth",
    "pcie_generation": "PCIe generation",
    "host_link_gb_s": "host-link bandwidth",
    "tdp_w": "rated power",
    "cluster_network_gbit_s": "network speed",
    "host_maker": "host processor",
    "global_batch_size": "batch size",
    "power_cap_w": "power cap",
    "clock_mhz": "clock",
    "sequence_length": "sequence length",
    "years": "round",
}
_ALIASES = {"round": "years"}


@dataclass(frozen=True)
class Specification:
    """A regression's terms. `extras` enter where they vary; a row may lack those and `may_lack`."""

    name: str
    terms: tuple[Term, ...]
    extras: tuple[str, ...] = ()
    may_lack: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term))


def _crossed(names: list[str]) -> list[Term]:
    return [(name,) for name in names] + list(combinations(names, 2))


AS_ASKED = Specification("as_asked", tuple(_crossed(["memory_gb", "link_gb_s", "tensor_cores"])))
BEST_SUPPORTED = Specification(
    "best_supported",
    (("peak_tflops",), ("memory_bandwidth_gb_s",), ("link_gb_s",)),
    extras=("link_is_bridge", "years", "host_maker", "cluster_network_gbit_s", "precision"),
    # To have no link is a trait too, and no reason to drop an accelerator.
    may_lack=("link_gb_s",),
)
CUSTOM = "custom"
# What a team changes between runs, and would otherwise pass for hardware.
OWN_SETTINGS = (
    *("precision", "global_batch_size", "sequence_length"),
    *("power_cap_w", "clock_mhz", "epochs", "steps"),
)


def label(column: str) -> str:
    return _LABELS.get(column, column)


def term_label(term: str) -> str:
    """A main term in words: log(memory_gb) is memory."""
    column, _, level = _without_log(term).partition("=")
    return f"{label(column)} {level}".strip()


def parse_terms(typed: Iterable[str], known: Collection[str] = ()) -> Specification:
    """Parses names between commas. a:b or a*b adds both and their interaction.

    Nothing is evaluated. A name in `known` is taken whole, whatever marks it holds.
    """
    terms: list[Term] = []
    for piece in (piece.strip() for text in typed for piece in text.split(",")):
        for part in [piece] if piece in known else filter(str.strip, piece.split("+")):
            names = [part] if part in known else re.split(r"[:*]", part)
            terms += _crossed(list(dict.fromkeys(_column(name, known) for name in names)))
            if len(set(map(frozenset, terms))) > MAX_TERMS:
                raise UserError(f"A model takes at most {MAX_TERMS} terms.")
    distinct = {frozenset(term): term for term in terms}.values()
    return Specification(CUSTOM, tuple(sorted(distinct, key=len)))


def nightly_specifications(own_terms: Iterable[str]) -> list[Specification]:
    custom = parse_terms(own_terms)
    return [BEST_SUPPORTED, AS_ASKED, *([custom] if custom.terms else [])]


def _without_log(name: str) -> str:
    return re.sub(r"^log\((.*)\)$", r"\1", name)


def _column(typed: str, known: Collection[str]) -> str:
    name = typed.strip()
    if name not in known:
        name = _without_log(name)
    if not name:
        raise UserError("An interaction needs a column on each side, as in memory_gb:link_gb_s.")
    if name.lower() in MEASUREMENTS:
        raise UserError(f"{name} is a measured outcome, so it cannot be a term.")
    return _ALIASES.get(name.lower(), name)
