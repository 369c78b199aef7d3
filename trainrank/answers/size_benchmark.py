"""Sizes a fleet for a benchmark of MLPerf Inference, from the best results of each accelerator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.chips import load_chips
from trainrank.answers.reader import Reader
from trainrank.answers.size_fleet import Fleet, Site, Throughput
from trainrank.answers.size_load import Load
from trainrank.catalog.precisions import released_precision
from trainrank.errors import UserError, near_matches
from trainrank.models.planning.topology import USUAL_NODE
from trainrank.models.serving.capacity import SPLITS, Limits
from trainrank.models.serving.marks import scope_of
from trainrank.models.serving.replica import weights_gb
from trainrank.models.transformer.runs import architecture_of
from trainrank.rows import fields_of
from trainrank.text import listed

# A mark takes large batches, which need the rest of the memory.
_MOST_FOR_WEIGHTS = 0.75
_SITUATIONS = {
    "seen": ("measured", "an accelerator's best result"),
    "new": ("scaled", "a rate that was scaled from other accelerators"),
}


@dataclass(frozen=True)
class InferenceWorkload:
    """A benchmark of MLPerf Inference in one scenario, with its limits on the 99th percentile."""

    workload: str
    scenario: str
    title: str | None
    unit: str
    tokens_per_sample: float | None
    ttft_limit_ms: float | None
    tpot_limit_ms: float | None
    latency_limit_ms: float | None
    last_round: str
    result_count: int
    base_model: str | None
    shape: str | None

    @property
    def limits(self) -> str:
        if self.latency_limit_ms:
            return f"at most {self.latency_limit_ms:,.0f} ms for an answer, 99% of the time"
        if self.scenario != "offline" and not (self.ttft_limit_ms or self.tpot_limit_ms):
            return "limits on latency that neither a log nor the catalog states"
        return str(Limits(self.ttft_limit_ms, self.tpot_limit_ms))


@dataclass(frozen=True, kw_only=True)
class _Evidence:
    """The result that a mark is, or that it is scaled from."""

    workload: str
    scenario: str
    result_id: str
    round: str
    scaled_from: str | None
    measured_count: int | None
    is_preview: bool | None
    measured_kwh_per_million: float | None


@dataclass(frozen=True, kw_only=True)
class _Mark(_Evidence):
    accelerator: str
    throughput_per_accelerator: float
    throughput_per_accelerator_low: float
    throughput_per_accelerator_high: float
    unit: str
    basis: str
    result_count: int


@dataclass(frozen=True, kw_only=True)
class BenchmarkFleet(_Evidence, Fleet):
    """A fleet for a benchmark. `basis` is measured or scaled."""


@dataclass(frozen=True)
class _Score:
    situation: str
    result_count: int
    median_error: float | None
    coverage: float | None


def find_benchmark(data: Reader, typed: str, scenario: str | None) -> InferenceWorkload:
    """By default its Server scenario, or else the only one that it has."""
    every = data.table(InferenceWorkload, "inference_workloads")
    names = {_key(row.workload): row.workload for row in every}
    keys = (typed, typed.removesuffix("-99.9"), typed.removesuffix("-99"))
    if not (name := next((names[_key(key)] for key in keys if _key(key) in names), None)):
        hint = near_matches(typed, set(names.values())) if names else "There is no such round here."
        raise UserError(
            f'MLPerf Inference has no benchmark "{typed}". {hint} For any other model: --model'
        )
    own = {row.scenario: row for row in every if row.workload == name}
    if (wanted := scenario or max(own)) not in own:
        raise UserError(f"{name} has no {wanted} results; it has {listed(sorted(own))}.")
    return own[wanted]


class BenchmarkSizing:
    """The marks of one benchmark and scenario."""

    def __init__(self, data: Reader, site: Site, benchmark: InferenceWorkload) -> None:
        self._data, self._site, self._benchmark = data, site, benchmark
        wanted = {"workload": benchmark.workload, "scenario": benchmark.scenario}
        self._marks = {m.accelerator: m for m in data.table(_Mark, "inference_forecasts", **wanted)}
        self._chips = load_chips(data)
        self.evidence: dict[str, float] = {
            n: m.result_count for n, m in self._marks.items() if m.basis == "measured"
        }
        self.output_tokens = benchmark.tokens_per_sample
        self.is_tokens = benchmark.unit == "tokens/s"
        self.subject = f"MLPerf's {benchmark.workload} in its {benchmark.scenario} scenario"
        self.conditions = f"That is with {benchmark.limits}."

    def fleet(self, accelerator: str, load: Load | None) -> Fleet | str:
        """The fleet, or why there is none."""
        if not (mark := self._marks.get(accelerator)):
            return "there is no result, and the catalog lacks the bandwidth"
        if not (size := self._replica_size(mark)):
            return "the model does not fit the memory"
        known = fields_of(mark, Throughput)
        served = Throughput(**known, evidence_count=mark.result_count, replica_size=size)
        return BenchmarkFleet(**vars(self._site.fleet(served, load)), **fields_of(mark, _Evidence))

    def findings(self, _: Sequence[Fleet]) -> Iterator[str]:
        yield (
            "These are MLPerf's best results: highly tuned, at low precision and on the benchmark's"
            " own requests. A usual server reaches less, so take them as the most to hope for."
        )

    def diagnostics(self, rows: Sequence[Fleet]) -> Iterator[str]:
        benchmark = self._benchmark
        if length := benchmark.tokens_per_sample:
            yield f"An answer in this benchmark has {length:,.0f} tokens on average."
        wanted = {"scope": scope_of(benchmark.scenario, benchmark.unit), "round": "all"}
        for score in self._data.table(_Score, "inference_backtest", **wanted):
            basis, what = _SITUATIONS[score.situation]
            if score.result_count and any(row.basis == basis for row in rows):
                yield (
                    f"As a forecast of the next round, {what} has been off by"
                    f" {score.median_error:.0%} at the median. The ranges held"
                    f" {score.coverage:.0%} of {score.result_count:,} results."
                )

    def next_steps(self, _: Fleet) -> Iterator[NextStep]:
        if model := self._benchmark.base_model:
            yield next_step("To estimate it for a usual server", "size", "--model", model)

    def doubts(self, best: Fleet) -> Iterator[str]:
        mark, count = self._marks[best.accelerator], best.accelerator_count
        if mark.scaled_from:
            yield (
                f"{best.accelerator} has no result here. It is scaled from {mark.scaled_from},"
                " and may not meet the limits on latency at all."
            )
        if mark.is_preview:
            yield f"{best.accelerator} was not yet for sale in round {mark.round}."
        is_rack = (mark.measured_count or 0) > USUAL_NODE and best.replica_size > 1
        if is_rack and count and count < (mark.measured_count or 0):
            yield f"That rate was measured on {mark.measured_count} together; fewer may be slower."

    def _replica_size(self, mark: _Mark) -> int | None:
        """The fewest that hold the model, at the lowest precision that the accelerator has."""
        known, chip = self._site.catalog.get(mark.accelerator), self._chips.get(mark.accelerator)
        if not self._benchmark.shape:
            return 1
        if not (known and known.memory_gb):
            return min(mark.measured_count or USUAL_NODE, USUAL_NODE)
        model = architecture_of(self._benchmark.shape)
        precisions = (released_precision(model.name), chip.lowest_precision if chip else "fp8")
        least = min(weights_gb(model, p) for p in precisions) / _MOST_FOR_WEIGHTS / known.memory_gb
        sizes = [*(size for size in SPLITS if size >= least), mark.measured_count]
        return min(filter(None, sizes), default=None)


def _key(name: str) -> str:
    """A name without its punctuation, so that llama-2-70b is llama2-70b."""
    return "".join(filter(str.isalnum, name.lower()))
