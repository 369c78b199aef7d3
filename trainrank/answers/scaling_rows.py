"""A scaling curve and its points."""

from dataclasses import dataclass

from trainrank.models.scaling.knee import Knee
from trainrank.text import joined


@dataclass(frozen=True)
class CurvePoint:
    """One accelerator count on a scaling curve. If it was not measured, only the fit has values."""

    curve_id: str
    workload: str
    accelerator: str
    source: str
    round: str | None
    setup: str | None
    measure: str
    accelerator_count: int
    is_measured: bool
    result_id: str | None
    result_count: int | None
    node_count: int | None
    submitter: str | None
    global_batch_size: int | None
    minutes: float | None
    samples_per_second: float | None
    tokens_per_second: float | None
    job_minutes: float | None
    relative_error: float | None
    speedup: float | None
    efficiency: float | None
    efficiency_low: float | None
    efficiency_high: float | None
    throughput_loss: float | None
    convergence_loss: float | None
    fitted_minutes: float | None
    fitted_minutes_low: float | None
    fitted_minutes_high: float | None
    held_out_error: float | None
    knee_after: int | None = None
    knee_before: int | None = None

    @property
    def speed(self) -> float | None:
        """The point's value of the workload's measure: minutes, or a throughput."""
        speed: float | None = getattr(self, self.measure)
        return speed


@dataclass(frozen=True)
class Curve:
    """The scaling curve of a workload on one accelerator, within one round or in-house setup."""

    curve_id: str
    accelerator: str
    source: str
    round: str | None
    setup: str | None
    one_node_accelerators: int | None
    next_accelerators: int | None
    next_nodes: int | None
    node_step_efficiency: float | None
    reason: str | None
    points: tuple[CurvePoint, ...] = ()
    # None if it was measured at a single count.
    knee: Knee | None = None

    @property
    def title(self) -> str:
        origin = f"MLPerf round {self.round}" if self.source == "mlperf" else "your runs"
        return f"{self.accelerator} ({joined(origin, self.setup)})"

    @property
    def measured(self) -> list[CurvePoint]:
        return [point for point in self.points if point.is_measured]
