"""The row of a ranking, and its settings in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from trainrank.units import KJ_PER_KWH

# What tells a team's own results on one accelerator and count apart, and how to say it.
_SETTINGS = {
    "provider": "provider {}",
    "system": "system {}",
    "variant": "variant {}",
    "precision": "precision {}",
    "sharding": "sharding {}",
    "optimizer": "optimizer {}",
    "power_cap_w": "power cap {:g} W",
    "clock_mhz": "clock {:g} MHz",
    "global_batch_size": "batch {:,}",
    "micro_batch_size": "micro-batch {:,}",
    "tensor_parallel": "tensor parallel {}",
    "pipeline_parallel": "pipeline parallel {}",
    "framework_version": "framework version {}",
    "cuda_version": "CUDA {}",
}


@dataclass(frozen=True, kw_only=True)
class RankedResult:
    """A scored result. Its place, tie and Pareto mark are among the results that were asked for."""

    workload: str
    objective: str
    rank: int = 0
    tie_group: int = 0
    is_pareto: bool = False
    cluster: str | None
    result_id: str
    score: float
    score_low: float | None
    score_high: float | None
    relative_error: float | None
    priced_by: str | None
    currency: str | None
    job_minutes: float
    job_accelerator_minutes: float | None
    accelerator: str | None
    vendor: str | None
    accelerator_count: int
    node_count: int | None
    minutes: float | None
    minutes_sd: float | None
    run_count: int
    accelerator_minutes: float | None
    round: str | None
    division: str | None
    availability: str | None
    submitter: str | None
    source: str
    is_verified: bool
    measure: str
    samples_per_second: float | None
    tokens_per_second: float | None
    throughput_spread: float | None
    refiled_of: str | None
    provider: str | None
    system: str | None
    variant: str | None
    precision: str | None
    sharding: str | None
    optimizer: str | None
    power_cap_w: float | None
    clock_mhz: float | None
    global_batch_size: int | None
    micro_batch_size: int | None
    tensor_parallel: int | None
    pipeline_parallel: int | None
    framework_version: str | None
    cuda_version: str | None
    result_count: int = 0
    site: str | None
    # The rank that it shares with the others of its tie; None if it is not tied.
    tied_rank: int | None = None

    @property
    def speed(self) -> float:
        """The result's value of the workload's measure: minutes, or a throughput."""
        return float(getattr(self, self.measure))

    @property
    def spread(self) -> float | None:
        """The standard deviation of `speed` over the result's runs, as a fraction."""
        if self.measure != "minutes":
            return self.throughput_spread
        return self.minutes_sd and self.minutes_sd / self.speed

    @property
    def energy_kwh(self) -> float:
        """The score, if it is by energy, in kWh."""
        return self.score / KJ_PER_KWH

    @property
    def speed_per_accelerator(self) -> float | None:
        return self.speed / self.accelerator_count if self.accelerator_count else None

    def settings_in_words(self, names: Sequence[str]) -> list[str]:
        values = ((name, getattr(self, name)) for name in names)
        return [_SETTINGS[name].format(value) for name, value in values if value is not None]


def varying_settings(rows: Sequence[RankedResult]) -> list[str]:
    return [name for name in _SETTINGS if len({getattr(row, name) for row in rows}) > 1]
