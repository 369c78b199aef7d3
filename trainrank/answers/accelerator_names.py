"""Reads the catalog's accelerators, and resolves a name as a user typed it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from trainrank.answers.reader import Reader
from trainrank.catalog.spellings import AcceleratorIndex, Listed
from trainrank.errors import UserError, near_matches
from trainrank.models.prediction.cells import Traits
from trainrank.text import listed


@dataclass(frozen=True)
class Accelerator(Traits):
    """An accelerator of the catalog, with its count of public results and the last one's date."""

    aliases: list[str] | None
    result_count: int
    last_years: float


def load_accelerators(data: Reader) -> dict[str, Accelerator]:
    return {row.accelerator: row for row in data.rows(Accelerator, "accelerators")}


def as_listed(catalog: Mapping[str, Accelerator]) -> list[Listed]:
    return [Listed(name, row.aliases, row.memory_gb, row.tdp_w) for name, row in catalog.items()]


@dataclass(frozen=True)
class AcceleratorNames:
    """The accelerators that may be named. A vague name means the one with most `evidence`."""

    known: list[Listed]
    evidence: Callable[[str], tuple[float, int]]
    warnings: list[str]

    def is_known(self, name: str) -> bool:
        return name in self._names

    def variants(self, typed: str) -> list[str]:
        return [typed] if typed in self._names else self._index.variants(typed)

    def find(self, typed: str, *, quietly: bool = False) -> str:
        variants = self.variants(typed)
        if not variants:
            raise UserError(
                f'There is no accelerator "{typed}". {near_matches(typed, self._names)}'
            )
        chosen = max(variants, key=self.evidence)
        if len(variants) > 1 and not quietly:
            others = listed([name for name in variants if name != chosen], "or")
            self.warnings.append(f"{typed} is read as {chosen}, not {others}.")
        return chosen

    def find_each(self, typed: Iterable[str]) -> list[str]:
        """The names' accelerators, each once. Several vague names share one warning."""
        names = list(dict.fromkeys(typed))
        vague = [name for name in names if len(self.variants(name)) > 1]
        found = {name: self.find(name, quietly=len(vague) > 1) for name in names}
        if len(vague) > 1:
            first, *others = vague
            readings = [f"{first} is read as {found[first]}"]
            readings += [f"{name} as {found[name]}" for name in others]
            self.warnings.append(f"{listed(readings)}. Give a full name for another variant.")
        return list(dict.fromkeys(found.values()))

    @cached_property
    def _names(self) -> set[str]:
        return {entry.accelerator for entry in self.known}

    @cached_property
    def _index(self) -> AcceleratorIndex:
        return AcceleratorIndex(self.known)
