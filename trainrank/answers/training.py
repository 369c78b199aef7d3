"""The training job that `predict` and `plan` are asked about, and its predicted times."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import expm1

from trainrank.answers.accelerator_names import Accelerator, AcceleratorNames, load_accelerators
from trainrank.answers.options import Amount
from trainrank.answers.reader import Reader
from trainrank.answers.work import Work, find_work
from trainrank.answers.workloads import Workload, find_workload, workload_warnings
from trainrank.catalog.spellings import Listed
from trainrank.errors import UserError
from trainrank.models.prediction.cells import Cell, Traits
from trainrank.models.prediction.predictor import Predictor, SharedEffect, Width, published_effects
from trainrank.models.prediction.software import Speedup
from trainrank.rows import grouped
from trainrank.text import configuration, counted, listed

_POOR_FIT = 0.1


@dataclass(frozen=True)
class PredictedTime:
    """The time to train on one configuration, with its 90% interval."""

    workload: str
    accelerator: str
    accelerator_count: int
    minutes: float
    minutes_low: float
    minutes_high: float
    tokens_per_second: float | None
    samples_per_second: float | None
    basis: str
    implied_global_batch_size: int | None
    result_count: int
    backtested_on: int

    @property
    def configuration(self) -> str:
        return configuration(self.accelerator_count, self.accelerator)


@dataclass(frozen=True)
class MemoryFailure:
    """The largest accelerator count on which a workload ran out of memory at a site."""

    accelerator: str
    site: str | None
    accelerator_count: int


@dataclass(frozen=True)
class SiteResult:
    """A result of the team's, at the provider or on the system where it ran."""

    site: str
    accelerator: str
    accelerator_count: int
    result_id: str
    global_batch_size: float | None
    job_minutes: float
    run_spread: float | None


@dataclass(frozen=True)
class Training:
    """A training job: a workload, how much of it to train, and the predictor of its times."""

    data: Reader
    workload: Workload
    work: Work
    predictor: Predictor
    catalog: dict[str, Accelerator]

    @cached_property
    def traits(self) -> dict[str, Traits]:
        """Each accelerator's traits: the catalog's, unless this workload's results state others."""
        return {**self.catalog, **self.predictor.forecaster.latest}

    @property
    def name(self) -> str:
        return self.workload.workload

    @cached_property
    def names(self) -> AcceleratorNames:
        """A vague name is taken for its variant with most results here, or else anywhere."""
        aliases = {name: listed.aliases for name, listed in self.catalog.items()}
        known = [Listed(n, aliases.get(n), t.memory_gb, t.tdp_w) for n, t in self.traits.items()]
        return AcceleratorNames(known, self._evidence, self.data.warnings)

    def predict(
        self, accelerator: str, counts: list[int], speedup: Speedup | None = None
    ) -> list[PredictedTime]:
        results, rows = sum(cell.result_count for cell in self.predictor.cells), []
        estimates = self.predictor.predict([(self.traits[accelerator], count) for count in counts])
        if speedup:
            estimates = [self.predictor.sped_up(one, speedup) for one in estimates]
        jobs = self.work.jobs
        for count, one in zip(counts, estimates, strict=True):
            minutes, low, high = one.job_minutes, one.job_minutes_low, one.job_minutes_high
            rates = {self.workload.unit: self.workload.speed(one.job_minutes)}
            rows.append(
                PredictedTime(
                    self.workload.workload,
                    accelerator,
                    count,
                    *(minutes * jobs, low * jobs, high * jobs),
                    *(rates.get("tokens"), rates.get("samples")),
                    one.basis,
                    one.implied_batch,
                    results,
                    one.backtested_on,
                )
            )
        return rows

    def sites(self, accelerator: str) -> dict[str, dict[int, SiteResult]]:
        """The team's fastest result on the accelerator, by where it ran and on how many."""
        names = {accelerator, *(n for n, taken in self._variant_of.items() if taken == accelerator)}
        own = (row for row in self._site_results if row.accelerator in names)
        # They come slowest first, so the fastest stays.
        return {
            site: {row.accelerator_count: row for row in rows}
            for site, rows in grouped(own, lambda row: row.site).items()
        }

    def gap_between_sites(self, accelerator: str) -> float:
        """The largest ratio of two sites' best times at one count."""
        best = (row for fastest in self.sites(accelerator).values() for row in fastest.values())
        alike = grouped(best, lambda row: row.accelerator_count).values()
        times = ([row.job_minutes for row in rows] for rows in alike)
        return max((max(some) / min(some) for some in times), default=1)

    def at(self, site: str, accelerator: str) -> "Training":
        """This job, predicted from only what the accelerator did at that site."""
        fastest, cells = self.sites(accelerator)[site], self.predictor.cells
        there = [
            replace(
                cell,
                job_minutes=row.job_minutes,
                run_spread=row.run_spread,
                global_batch_size=row.global_batch_size,
            )
            for cell in cells
            if cell.accelerator == accelerator and (row := fastest.get(cell.accelerator_count))
        ]
        others = [cell for cell in cells if cell.accelerator != accelerator]
        return replace(self, predictor=replace(self.predictor, cells=others + there))

    @property
    def notices(self) -> list[str]:
        return [] if self.predictor.is_own else self.data.notices

    def sureness(self, row: PredictedTime, months_old: int | None) -> str:
        """What the forecast of this row rests on."""
        if self.predictor.is_own:
            return (
                f"This is forecast from {counted(row.result_count, 'result')} of yours, and for"
                " other hardware from how MLPerf's results differ. More runs narrow the ranges."
            )
        age = f" {row.accelerator} was last measured {counted(months_old or 0, 'month')} ago."
        return (
            f"This is forecast from {counted(row.result_count, 'MLPerf result')}, which are highly"
            f" tuned: your own software may be slower.{age if months_old else ''}"
        )

    def misfit(self) -> Iterator[str]:
        if self.predictor.is_own and self.predictor.misfit > _POOR_FIT:
            yield (
                f"A smooth curve misses one of your results by {expm1(self.predictor.misfit):.0%},"
                " so trust the measured counts alone."
            )

    def method(self, *, is_anywhere: bool = True) -> Iterator[str]:
        if not self.predictor.is_own:
            yield (
                "Times assume the software of the accelerator's last MLPerf round. At a count that"
                " was measured, they stay between the fastest and the slowest result."
            )
            return
        batch = " at an equal batch per accelerator" * (self.predictor.model != "time")
        is_pooled = is_anywhere and len({r.site for r in self._site_results}) > 1
        yield (
            f"Times start from your fastest result on each accelerator and count"
            f"{', at any provider' * is_pooled}, and are carried over by what MLPerf's results"
            f" show{batch}."
        )
        if taken := [f"{a} as {b}" for a, b in self._variant_of.items() if a != b]:
            yield f"In your results, trainrank reads {listed(taken)}."

    @cached_property
    def memory_failures(self) -> list[MemoryFailure]:
        """The largest count that ran out of memory per variant and site; the largest is last."""
        rows = self.data.rows(MemoryFailure, "memory_failures", workload=self.workload.workload)
        return [
            replace(r, accelerator=name)
            for r in rows
            for name in self.names.variants(r.accelerator)
        ]

    @cached_property
    def out_of_memory(self) -> dict[str, int]:
        """The largest count of each accelerator that ran out of memory, below any that ran."""
        failed = {row.accelerator: row.accelerator_count for row in self.memory_failures}
        for cell in (cell for cell in self.predictor.cells if cell.accelerator in failed):
            failed[cell.accelerator] = min(failed[cell.accelerator], cell.accelerator_count - 1)
        return failed

    @cached_property
    def _site_results(self) -> list[SiteResult]:
        name = self.workload.workload
        return (
            self.data.rows(SiteResult, "site_results", workload=name)
            if self.predictor.is_own
            else []
        )

    @cached_property
    def _variant_of(self) -> dict[str, str]:
        """The variant behind each name that the results have."""
        return {cell.measured_as: cell.accelerator for cell in self.predictor.cells}

    def _evidence(self, accelerator: str) -> tuple[int, int]:
        here = sum(c.result_count for c in self.predictor.cells if c.accelerator == accelerator)
        return here, self.catalog[accelerator].result_count if accelerator in self.catalog else 0


def find_training(
    data: Reader, typed: str, tokens: Amount | None, samples: Amount | None
) -> Training:
    workload = find_workload(data, typed)
    name = workload.workload
    cells = data.rows(Cell, "workload_cells", workload=name)
    if not cells:
        raise UserError(f"{name} has no closed-division result on accelerators to predict from.")
    is_timed = cells[0].from_source == "mlperf" or (
        not workload.job_size and data.column("stops_at_target", source="inhouse", workload=name)
    )
    predictor = load_predictor(data, "time" if is_timed else "throughput", cells)
    work = find_work(data, workload, tokens, samples)
    data.warnings.extend(workload_warnings(data, name) if predictor.is_own else ())
    return Training(data, workload, work, predictor, load_accelerators(data))


def load_predictor(data: Reader, model: str, cells: list[Cell]) -> Predictor:
    effects = published_effects(data.table(SharedEffect, "prediction_effects", model=model))
    return Predictor(model, cells, effects, data.table(Width, "prediction_widths", model=model))
