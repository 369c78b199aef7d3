"""The gap between two sets of results on like hardware, and what differs. Free of pandas."""

from collections import Counter
from dataclasses import dataclass
from math import exp, expm1, log, sqrt
from statistics import fmean, variance

from trainrank.rows import Row, grouped

Hardware = tuple[str, str, int]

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
# No team would change provider for less than the first, or call a doubt past the second equal.
_NEGLIGIBLE, _TOLERABLE = 0.02, 0.1


@dataclass(frozen=True)
class _Side:
    """The runs of one side on one hardware; `mean` is of the log of their times."""

    mean: float
    variance_of_mean: float | None
    spare_runs: int
    throughput: float | None


def hardware(row: Row) -> Hardware:
    return row["workload"], row["accelerator"], row["accelerator_count"]


def by_hardware(rows: list[Row]) -> dict[Hardware, list[Row]]:
    return grouped(rows, "workload", "accelerator", "accelerator_count")


def gap(results: list[Row], references: list[Row]) -> Row:
    """How much longer the results take than the references, over the hardware that both have."""
    pairs = [(_side(ours), _side(theirs)) for ours, theirs in paired(results, references)]
    gaps = [one.mean - other.mean for one, other in pairs]
    mean, margin = fmean(gaps), _margin(pairs, gaps)
    found = judged(mean, margin) | {"throughput_gap": None, "convergence_gap": None}
    rates = [log(b.throughput / a.throughput) for a, b in pairs if a.throughput and b.throughput]
    if not all(row["to_target"] and row["measure"] == "minutes" for row in results + references):
        is_rate = results[0]["measure"] != "minutes"
        return found | {"throughput_gap": found["gap"] if is_rate else None}
    if len(rates) == len(pairs):
        return found | {
            "throughput_gap": expm1(fmean(rates)),
            "convergence_gap": expm1(mean - fmean(rates)),
        }
    return found


def judged(mean: float, margin: float | None) -> Row:
    """A gap and the margin of its 95% interval, in logs, as fractions with a verdict."""
    return {
        "gap": expm1(mean),
        "gap_low": None if margin is None else expm1(mean - margin),
        "gap_high": None if margin is None else expm1(mean + margin),
        "exceeds_noise": None if margin is None else abs(mean) > margin,
        "verdict": _verdict(mean, margin),
    }


def differences(results: list[Row], references: list[Row]) -> dict[str, tuple[str, str]]:
    """The usual value of each side, where these differ on most hardware on which both state one."""
    pairs, found = paired(results, references), {}
    for name in SETTINGS:
        usual = [(_usual(ours, name), _usual(theirs, name)) for ours, theirs in pairs]
        stated = [values for values in usual if all(values)]
        differing = Counter(values for values in stated if _are_apart(*values))
        if 2 * differing.total() > len(stated):
            found[name] = differing.most_common(1)[0][0]
    return found


def as_text(value: object) -> str:
    if value is None:
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)


def paired(results: list[Row], references: list[Row]) -> list[tuple[list[Row], list[Row]]]:
    ours, theirs = by_hardware(results), by_hardware(references)
    return [(ours[key], theirs[key]) for key in ours if key in theirs]


def _usual(rows: list[Row], name: str) -> str:
    runs: Counter[str] = Counter()
    for row in rows:
        runs[as_text(row[name])] += row["run_count"]
    del runs[""]
    most = max(runs.values(), default=0)
    return " or ".join(sorted(value for value, count in runs.items() if count == most))


def _are_apart(usual: str, other: str) -> bool:
    return set(usual.split(" or ")).isdisjoint(other.split(" or "))


def _side(rows: list[Row]) -> _Side:
    runs = sum(row["run_count"] for row in rows)

    def mean_of(values: list[float]) -> float:
        return fmean(values, [row["run_count"] for row in rows])

    logs = [log(row["job_minutes"]) for row in rows]
    mean, rates = (
        mean_of(logs),
        [row["samples_per_second"] or row["tokens_per_second"] for row in rows],
    )
    between = mean_of([(value - mean) ** 2 for value in logs]) * runs / max(runs - 1, 1)
    within = mean_of([(row["relative_error"] or 0) ** 2 * row["run_count"] for row in rows])
    is_known = len(rows) > 1 or rows[0]["relative_error"] is not None
    # Each filing of a submitter is one observation of its systems, however many runs it has.
    units = len(rows) if rows[0]["round"] else runs
    return _Side(
        mean,
        within / runs + between / units if is_known else None,
        runs - 1,
        exp(mean_of([log(rate) for rate in rates])) if all(rates) else None,
    )


def _margin(pairs: list[tuple[_Side, _Side]], gaps: list[float]) -> float | None:
    """Of the 95% interval: from run-to-run noise, or from how the gaps differ if that is more."""
    # Here, so that listing the published gaps need not wait for it.
    from scipy.special import stdtrit

    sides, count = [side for pair in pairs for side in pair], len(pairs)
    variances = [side.variance_of_mean for side in sides if side.variance_of_mean is not None]
    margins = []
    if len(variances) == len(sides):
        # Two single runs borrow their noise from the workload's other results.
        spare = max(sum(side.spare_runs for side in sides), 2)
        margins.append(stdtrit(spare, 0.975) * sqrt(sum(variances)) / count)
    if count >= 3:
        margins.append(stdtrit(count - 1, 0.975) * sqrt(variance(gaps) / count))
    return float(max(margins)) if margins else None


def _verdict(mean: float, margin: float | None) -> str:
    if margin is not None and abs(mean) > max(margin, _NEGLIGIBLE):
        return "slower" if mean > 0 else "faster"
    return "equal" if margin is not None and abs(mean) + margin <= _TOLERABLE else "unclear"
