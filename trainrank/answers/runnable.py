"""Finds the reason, if there is one, that a workload may not run on a number of accelerators."""

from dataclasses import dataclass
from functools import cached_property

from trainrank.answers.chips import load_chips
from trainrank.answers.model_training import WorkloadModel
from trainrank.answers.training import Training
from trainrank.models.planning.memory import why_it_may_not_run
from trainrank.models.planning.topology import System, lacks_fabric
from trainrank.models.prediction.cells import Traits
from trainrank.models.transformer.job import Chip, Job
from trainrank.models.transformer.runs import architecture_of
from trainrank.models.transformer.search import best_estimates


@dataclass(frozen=True)
class Runnable:
    """Judges by the workload's results, and a benchmark also by its network and its model."""

    training: Training

    @cached_property
    def systems(self) -> list[System]:
        return self.training.data.rows(System, "systems")

    def why_not(self, traits: Traits, count: int) -> str | None:
        cells = self.training.predictor.cells
        reason = why_it_may_not_run(cells, traits, count)
        measured = {(cell.accelerator, cell.accelerator_count) for cell in cells}
        if reason or self.training.predictor.is_own or (traits.accelerator, count) in measured:
            return reason
        if lacks_fabric(traits, count, self.systems):
            return "no cluster of it is known"
        if traits.accelerator in self.training.predictor.forecaster.latest:
            return None
        is_too_few = self._explains_results and not self._fits(traits.accelerator, count)
        return "no layout of it fits in memory" if is_too_few else None

    @cached_property
    def _explains_results(self) -> bool:
        """False if the smallest result should not have fitted: it saved memory in another way."""
        if not self._model:
            return False
        cells = [c for c in self.training.predictor.cells if c.accelerator in self._chips]
        least = min(cells, key=lambda c: c.accelerator_count * (c.memory_gb or 0), default=None)
        return least is None or self._fits(least.accelerator, least.accelerator_count)

    def _fits(self, accelerator: str, count: int) -> bool:
        if not (self._model and (chip := self._chips.get(accelerator))):
            return True
        model = architecture_of(self._model.shape)
        length = self._model.sequence_length or model.usual_sequence_length
        (best,) = best_estimates(
            [Job(model, chip, count, length, self._model.task)], self._constants
        )
        return bool(best and best.fits_memory)

    @cached_property
    def _model(self) -> WorkloadModel | None:
        named = self.training.data.table(
            WorkloadModel, "workload_models", workload=self.training.name
        )
        return next(iter(named), None)

    @cached_property
    def _chips(self) -> dict[str, Chip]:
        return load_chips(self.training.data)

    @cached_property
    def _constants(self) -> dict[str, float]:
        return self.training.data.constants("forecast_constants")
