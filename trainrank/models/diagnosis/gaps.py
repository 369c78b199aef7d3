"""Measures the gap between two sets of results on equal hardware, and finds what differs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import exp, expm1, log, sqrt
from statistics import fmean, mode, variance

from trainrank.models.student import student_factor
from trainrank.rows import grouped
from trainrank.text import as_text

Hardware = tuple[str, str | None, int]

SETTINGS = (
    *("framework", "framework_version", "container_version", "cuda_version"),
    *("cuda_driver_version", "cudnn_version", "nccl_version", "rocm_version", "driver_version"),
    *("kernel_version", "operating_system", "hypervisor", "host_processor"),
    *("host_processors_per_node", "host_processor_cores", "host_memory_gb", "node_count"),
    *("network_fabric", "network_gbit_s", "global_batch_size", "micro_batch_size", "precision"),
    *("tensor_parallel", "pipeline_parallel", "context_parallel", "expert_parallel", "sharding"),
    *("activation_checkpointing", "optimizer", "variant", "power_cap_w", "stated_power_w"),
    *("clock_mhz", "cooling"),
)
UNRECORDED = "anything unrecorded"
# No team would change provider for a smaller gap.
NEGLIGIBLE = 0.02
# Two sides are called equal only if the whole interval lies within this.
_EQUIVALENCE_MARGIN = 0.1


@dataclass(frozen=True)
class Result:
    """A result to compare, or the single run that `run_id` names."""

    result_id: str
    source: str
    workload: str
    accelerator: str | None
    accelerator_count: int
    round: str | None
    submitter: str | None
    system: str | None
    provider: str | None
    refiled_of: str | None
    measure: str
    to_target: bool
    job_minutes: float
    relative_error: float | None
    run_count: int
    samples_per_second: float | None
    tokens_per_second: float | None
    # Has a value, or None, for each of SETTINGS.
    settings: Mapping[str, object]
    run_id: str | None = None

    @property
    def hardware(self) -> Hardware:
        return self.workload, self.accelerator, self.accelerator_count


@dataclass(frozen=True)
class Gap:
    """How much longer some results take than others, as a fraction, with its 95% interval."""

    gap: float
    gap_low: float | None
    gap_high: float | None
    exceeds_noise: bool | None
    verdict: str
    throughput_gap: float | None
    convergence_gap: float | None


@dataclass(frozen=True)
class Share:
    """The part of a gap that goes with one setting, or with several that only change together."""

    settings: list[str]
    effect: float | None
    effect_low: float | None
    effect_high: float | None
    share: float | None
    is_supported: bool

    @property
    def recorded(self) -> list[str]:
        return [name for name in self.settings if name != UNRECORDED]

    @property
    def name(self) -> str:
        return " + ".join(self.recorded) or UNRECORDED


@dataclass(frozen=True)
class _Side:
    """A summary of one side's runs on one hardware. `mean` is their mean log time."""

    mean: float
    variance_of_mean: float | None
    degrees_of_freedom: int
    throughput: float | None


def by_hardware(results: list[Result]) -> dict[Hardware, list[Result]]:
    return grouped(results, lambda result: result.hardware)


def gap(results: list[Result], references: list[Result], margin: float | None = None) -> Gap:
    """The gap on the hardware that both sides have. A `margin`, in logs, replaces the noise's."""
    pairs = [(_side(ours), _side(theirs)) for ours, theirs in paired(results, references)]
    gaps = [one.mean - other.mean for one, other in pairs]
    mean, margin = fmean(gaps), margin or _margin(pairs, gaps)
    rates = [log(b.throughput / a.throughput) for a, b in pairs if a.throughput and b.throughput]
    parts: tuple[float | None, float | None] = (None, None)
    if results[0].measure != "minutes":
        parts = expm1(mean), None
    elif len(rates) == len(pairs) and all(result.to_target for result in results + references):
        parts = expm1(fmean(rates)), expm1(mean - fmean(rates))
    if margin is None:
        return Gap(expm1(mean), None, None, None, "unclear", *parts)
    ends = expm1(mean - margin), expm1(mean + margin)
    return Gap(expm1(mean), *ends, abs(mean) > margin, _verdict(mean, margin), *parts)


def differences(results: list[Result], references: list[Result]) -> dict[str, tuple[str, str]]:
    """The settings that differ on most shared hardware, with each side's commonest value."""
    pairs, found = paired(results, references), {}
    for name in SETTINGS:
        usual = [(_usual(ours, name), _usual(theirs, name)) for ours, theirs in pairs]
        stated = [values for values in usual if all(values)]
        differing = [values for values in stated if _are_apart(*values)]
        if 2 * len(differing) > len(stated):
            found[name] = mode(differing)
    return found


def paired(ours: list[Result], theirs: list[Result]) -> list[tuple[list[Result], list[Result]]]:
    """Both sides' results on each hardware that they share."""
    one, other = by_hardware(ours), by_hardware(theirs)
    return [(one[key], other[key]) for key in one if key in other]


def _usual(results: list[Result], name: str) -> str:
    if len(results) == 1:
        return as_text(results[0].settings[name])
    runs: Counter[str] = Counter()
    for result in results:
        runs[as_text(result.settings[name])] += result.run_count
    del runs[""]
    most = max(runs.values(), default=0)
    return " or ".join(sorted(value for value, count in runs.items() if count == most))


def _are_apart(usual: str, other: str) -> bool:
    return set(usual.split(" or ")).isdisjoint(other.split(" or "))


def _side(results: list[Result]) -> _Side:
    runs = sum(result.run_count for result in results)

    def mean_of(values: list[float]) -> float:
        return fmean(values, [result.run_count for result in results])

    logs = [log(result.job_minutes) for result in results]
    rates = [result.samples_per_second or result.tokens_per_second or 0 for result in results]
    mean = mean_of(logs)
    between = mean_of([(value - mean) ** 2 for value in logs]) * runs / max(runs - 1, 1)
    within = mean_of([(r.relative_error or 0) ** 2 * r.run_count for r in results])
    is_known = len(results) > 1 or results[0].relative_error is not None
    # Each filing of a submitter is one observation of its systems, however many runs it has.
    units = len(results) if results[0].source == "mlperf" else runs
    return _Side(
        mean,
        within / runs + between / units if is_known else None,
        runs - 1,
        exp(mean_of([log(rate) for rate in rates])) if all(rates) else None,
    )


def _margin(pairs: list[tuple[_Side, _Side]], gaps: list[float]) -> float | None:
    """Half the 95% interval, from run-to-run noise or the gaps' spread, whichever is larger."""
    sides, count = [side for pair in pairs for side in pair], len(pairs)
    variances = [side.variance_of_mean for side in sides if side.variance_of_mean is not None]
    margins = []
    if len(variances) == len(sides):
        # Two single runs borrow their noise from the workload's other results.
        degrees = max(sum(side.degrees_of_freedom for side in sides), 2)
        margins.append(student_factor(degrees) * sqrt(sum(variances)) / count)
    if count >= 3:
        margins.append(student_factor(count - 1) * sqrt(variance(gaps) / count))
    return max(margins, default=None)


def _verdict(mean: float, margin: float) -> str:
    if abs(mean) > max(margin, NEGLIGIBLE):
        return "slower" if mean > 0 else "faster"
    return "equal" if abs(mean) + margin <= _EQUIVALENCE_MARGIN else "unclear"
