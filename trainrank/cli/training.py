"""What `predict` and `plan` are asked about: a workload, how much of it, and its model."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import expm1

from trainrank.catalog.spellings import AcceleratorIndex
from trainrank.cli.output import tell
from trainrank.cli.work import Work, find_work
from trainrank.cli.workloads import find_workload, stop_at_target, tell_warnings
from trainrank.errors import UserError, near_matches
from trainrank.measures import JOB_SIZES, job_rate
from trainrank.models.prediction.predictor import Prediction, Predictor
from trainrank.rows import Row, grouped
from trainrank.text import listed
from trainrank.warehouse.publications import Publication

_CHIPS = """
    select *, coalesce(bf16_tflops, fp16_tflops) as peak_tflops
    from accelerators
    left join (
        select accelerator, sum(result_count) as result_count, max(years) as last_years
        from prediction_cells where round is not null group by accelerator
    ) using (accelerator)
    order by accelerator
"""
_OUT_OF_MEMORY = """
    select accelerator, coalesce(provider, lower(system)) as site, max(accelerator_count) as most
    from inhouse_runs
    where workload = $workload and failure = 'out_of_memory' and accelerator is not null
    group by all order by most, site
"""
# As own_site in sql/features/result_costs.sql.
_FASTEST_AT_SITES = """
    select
        coalesce(provider, lower(system)) as site, accelerator, accelerator_count, result_id,
        global_batch_size, job_minutes, relative_error * sqrt(run_count) as run_spread
    from results inner join result_scores using (result_id, workload)
    where workload = $workload and objective = 'time' and site is not null
    order by job_minutes desc, result_id
"""
_POOR_FIT = 0.1


@dataclass(frozen=True)
class Training:
    publication: Publication
    workload: Row
    work: Work
    predictor: Predictor

    def find_chip(self, typed: str, *, quietly: bool = False) -> str:
        """Of several variants, the one with the most results here, or else anywhere."""
        variants = self._variants(typed)
        if not variants:
            hint = near_matches(typed, self.predictor.chips)
            raise UserError(f'There is no accelerator "{typed}". {hint}')
        chosen = max(variants, key=self.predictor.evidence)
        if len(variants) > 1 and not quietly:
            others = ", ".join(name for name in variants if name != chosen)
            tell(f"{typed} is taken for {chosen}, and not for {others}.")
        return chosen

    def predict(self, configurations: list[tuple[str, int]]) -> list[Row]:
        predictions = self.predictor.predict(configurations)
        return [self._row(*on, one) for on, one in zip(configurations, predictions, strict=True)]

    def sites(self, chip: str) -> dict[str, dict[int, Row]]:
        """The team's fastest result on the chip, by where it ran and on how many."""
        names = {chip, *(name for name, taken in self._taken_for.items() if taken == chip)}
        own = (row for row in self._own_results if row["accelerator"] in names)
        # They come slowest first, so the fastest stays.
        return {
            site: {row["accelerator_count"]: row for row in rows}
            for site, rows in grouped(own, "site").items()
        }

    def gap_between_sites(self, chip: str) -> float:
        """The largest ratio of two sites' best times on as many of the chip."""
        best = (row for fastest in self.sites(chip).values() for row in fastest.values())
        alike = grouped(best, "accelerator_count").values()
        times = ([row["job_minutes"] for row in rows] for rows in alike)
        return float(max((max(some) / min(some) for some in times), default=1))

    def at(self, site: str, chip: str) -> "Training":
        """With the chip known only by what it did at that site."""
        fastest = self.sites(chip)[site]
        cells = [cell for cell in self.predictor.cells if cell["accelerator"] != chip] + [
            cell | fastest[cell["accelerator_count"]] | {"accelerator": chip}
            for cell in self.predictor.cells
            if cell["accelerator"] == chip and cell["accelerator_count"] in fastest
        ]
        return replace(self, predictor=replace(self.predictor, cells=cells))

    def nearest(self, chip: str, count: int) -> list[Row]:
        names = ("result_id", "accelerator", "accelerator_count", "round", "result_count")
        return [
            {name: cell[name] for name in names} | {"minutes": cell["job_minutes"] * self.work.jobs}
            for cell in self.predictor.nearest(chip, count)
        ]

    def caveats(self, *, is_anywhere: bool = True) -> list[str]:
        if not self.predictor.is_own:
            return [
                "Times are the model's, also where measured: for a tuned submission with the"
                " software of the chip's last round.",
                " ".join(self.publication.manifest["notices"]),
            ]
        batch = " at an equal batch per accelerator" * (self.predictor.model != "time")
        where = ", at any provider" * (is_anywhere and len(grouped(self._own_results, "site")) > 1)
        caveats = [
            f"From your fastest result on each chip and count{where}, carried over by what MLPerf's"
            f" results show{batch}. More runs narrow the intervals."
        ]
        if self.predictor.misfit > _POOR_FIT:
            caveats.append(
                f"A smooth curve misses one of your results by {expm1(self.predictor.misfit):.0%},"
                " so trust the measured counts alone."
            )
        taken = [f"{name} for {chip}" for name, chip in self._taken_for.items() if name != chip]
        return caveats + [f"Of your results, trainrank takes {listed(taken)}."] * bool(taken)

    @cached_property
    def memory_failures(self) -> list[Row]:
        """For each variant and site, the most that ran out of memory; the largest comes last."""
        rows = self.publication.rows(_OUT_OF_MEMORY, {"workload": self.workload["workload"]})
        return [
            r | {"accelerator": chip} for r in rows for chip in self._variants(r["accelerator"])
        ]

    @cached_property
    def out_of_memory(self) -> dict[str, int]:
        """For each chip, the most that ran out of memory, unless as few have also succeeded."""
        failed = {row["accelerator"]: row["most"] for row in self.memory_failures}
        for cell in (cell for cell in self.predictor.cells if cell["accelerator"] in failed):
            chip = cell["accelerator"]
            failed[chip] = min(failed[chip], cell["accelerator_count"] - 1)
        return failed

    @cached_property
    def _own_results(self) -> list[Row]:
        asked = {"workload": self.workload["workload"]}
        return self.publication.rows(_FASTEST_AT_SITES, asked) if self.predictor.is_own else []

    @cached_property
    def _taken_for(self) -> dict[str, str]:
        """The variant behind each name that the results have."""
        return {cell["measured_as"]: cell["accelerator"] for cell in self.predictor.cells}

    @cached_property
    def _index(self) -> AcceleratorIndex:
        chips = self.predictor.chips
        return AcceleratorIndex({**chip, "name": name} for name, chip in chips.items())

    def _variants(self, typed: str) -> list[str]:
        return [typed] if typed in self.predictor.chips else self._index.variants(typed)

    def _row(self, chip: str, count: int, prediction: Prediction) -> Row:
        minutes, measure = prediction.job_minutes * self.work.jobs, self.workload["measure"]
        return {
            "workload": self.workload["workload"],
            "accelerator": chip,
            "accelerator_count": count,
            "minutes": minutes,
            "minutes_low": minutes / prediction.factor,
            "minutes_high": minutes * prediction.factor,
            **{
                name: job_rate(prediction.job_minutes, name) if name == measure else None
                for name in JOB_SIZES
            },
            "basis": prediction.basis,
            "implied_global_batch_size": prediction.implied_batch,
            "result_count": sum(cell["result_count"] for cell in self.predictor.cells),
            "backtested_on": prediction.backtested_on,
        }


def find_training(
    publication: Publication, typed: str, tokens: str | None, samples: str | None
) -> Training:
    workload = find_workload(publication, typed)
    name = workload["workload"]
    cells = publication.rows("from prediction_cells where workload = $name", {"name": name})
    if not cells:
        raise UserError(f"{name} has no closed-division result on accelerators to predict from.")
    is_timed = cells[0]["round"] or (
        workload["measure"] == "minutes" and stop_at_target(publication, "inhouse", name)
    )
    predictor = load_predictor(publication, "time" if is_timed else "throughput", cells)
    work = find_work(publication, workload, tokens, samples)
    if predictor.is_own:
        tell_warnings(publication, name)
    return Training(publication, workload, work, predictor)


def load_predictor(publication: Publication, model: str, cells: list[Row]) -> Predictor:
    effects, widths = (
        publication.rows(query, {"model": model})
        for query in (
            "from prediction_effects where model = $model order by position",
            "from prediction_widths where model = $model",
        )
    )
    return Predictor(model, cells, effects, widths, publication.rows(_CHIPS))
