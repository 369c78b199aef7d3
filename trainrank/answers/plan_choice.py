"""Judges a plan's candidates against its limits, and picks those to show."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TypeVar

from trainrank.answers.candidates import Candidate
from trainrank.answers.reader import Reader
from trainrank.errors import UserError
from trainrank.models.planning.limits import Limits
from trainrank.rows import grouped
from trainrank.text import listed

Chosen = TypeVar("Chosen", bound=Candidate)

_CLOSEST = 3


def with_fields(row: Chosen, **values: object) -> Chosen:
    """As `replace`, which is ten times slower for the hundred fields of a candidate."""
    changed = copy(row)
    vars(changed).update(values)
    return changed


def judged(data: Reader, rows: Sequence[Chosen], limits: Limits) -> list[Chosen]:
    """Judges the candidates that have the figures which the limits need, the cheapest first."""
    for limit, column, lack in (
        (limits.cost, "cost", "--budget needs a price (trainrank add prices.csv)"),
        (limits.power_kw, "power_kw", "--power needs a TDP in the catalog"),
        (limits.facility_kw, "facility_kw", "--facility-power needs a TDP in the catalog"),
    ):
        if lacking := sorted({r.accelerator for r in rows if limit and not getattr(r, column)}):
            rows = [row for row in rows if getattr(row, column)]
            if not rows:
                raise UserError(f"{lack}; there is none for {listed(lacking[:8], 'or')}.")
            data.warnings.append(f"Left out: {listed(lacking)}, because {lack}.")
    by = "cost" if all(row.cost for row in rows) else "accelerator_hours"
    return [
        with_fields(
            row,
            ordered_by=by,
            worst_excess=max(limits.excess(row.needs).values(), default=None),
            meets_limits=limits.are_kept(row.needs),
        )
        for row in sorted(rows, key=lambda row: getattr(row, by))
    ]


def chosen(rows: list[Chosen], most_per_accelerator: int | None) -> list[Chosen]:
    """Each accelerator's cheapest within the limits, and the smallest; or else the closest."""
    viable = _each_once([row for row in rows if row.meets_limits])
    smallest = min(viable, key=lambda row: row.accelerator_count, default=None)
    by_accelerator = grouped(viable, lambda row: row.accelerator).values()
    kept = {id(row) for own in by_accelerator for row in own[:most_per_accelerator]}
    picked = [row for row in viable if id(row) in kept or row is smallest]
    picked = picked or _each_once(sorted(rows, key=lambda row: row.worst_excess or 0))[:_CLOSEST]
    return [replace(r, rank=n, is_smallest=r is smallest) for n, r in enumerate(picked, start=1)]


def varied(rows: list[Chosen], most: int) -> list[Chosen]:
    """A shortlist that prefers each accelerator's cheapest, and always has the smallest."""
    firsts = {row.accelerator: row.rank for row in reversed(rows)}
    picked = sorted(rows, key=lambda row: row.rank != firsts[row.accelerator])[:most]
    return [row for row in rows if row.is_smallest or any(row is one for one in picked)]


def _each_once(rows: list[Chosen]) -> list[Chosen]:
    """The first candidate for each accelerator and count, which several providers may offer."""
    return [alike[0] for alike in grouped(rows, lambda row: row.configuration).values()]
