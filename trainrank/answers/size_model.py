"""Sizes a fleet for a team's own model, from the formula of latency and the team's load tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import median

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.chips import load_chips
from trainrank.answers.load_tests import LoadTest, known_tests, misfits
from trainrank.answers.reader import Reader
from trainrank.answers.size_fleet import Fleet, Site, Throughput
from trainrank.answers.size_load import Load
from trainrank.answers.size_requests import ModelOptions, requests_of
from trainrank.catalog.architecture import Architecture
from trainrank.models.serving.anchors import Anchor, anchors_of, has_like_lengths, is_like
from trainrank.models.serving.capacity import Limits, splits
from trainrank.models.serving.estimator import ChipFactor, Estimate, Estimator
from trainrank.models.serving.replica import Replica
from trainrank.models.transformer.runs import architecture_of
from trainrank.text import counted, figure, listed

# Speculative decoding can make a server two or three times as fast as the formula, but not more.
_LEAST_SLOWDOWN, _ODD_SLOWDOWN = 0.25, 2
# Load tests say little about more than this many times their concurrency.
_FARTHEST_REACH = 2
# Limits that leave less than this share of the throughput are worth a second thought.
_COSTLY_LIMITS = 0.5
_LIMITS = {
    "memory": "the memory for the KV cache",
    "ttft": "the time to the first token",
    "tpot": "the time per token",
    "load_test": "your load test, in which further requests only waited",
    "batch": "the largest usual batch",
}


@dataclass(frozen=True, kw_only=True)
class ModelFleet(Fleet):
    """A fleet for a model. `basis` is load_tests, curves, mlperf or specifications."""

    base_model: str
    input_tokens: float
    output_tokens: float
    precision: str
    kv_precision: str
    tensor_parallel: int
    least_tensor_parallel: int
    # On each accelerator.
    weights_gb: float
    kv_cache_gb_per_request: float
    # Requests in one copy: those that memory has room for, and the mean at the full throughput.
    max_concurrency: int
    concurrency: float
    p99_ttft_ms: float | None
    p99_tpot_ms: float
    limited_by: str


@dataclass(frozen=True)
class _Score:
    method: str
    point_count: int
    median_error: float
    log_bound: float | None


class ModelSizing:
    """The formula of latency for one model and its requests."""

    is_tokens = True

    def __init__(
        self,
        data: Reader,
        site: Site,
        model: Architecture,
        scenario: str | None,
        given: ModelOptions,
    ) -> None:
        self._data, self._site = data, site
        self._chips = load_chips(data)
        self._constants = data.constants("serving_constants")
        self._scores = data.table(_Score, "serving_backtest", base_model="all")
        factors = {f.accelerator: f for f in data.table(ChipFactor, "serving_accelerators")}
        self.evidence: dict[str, float] = {
            name: factor.evidence_count for name, factor in factors.items() if factor.evidence_count
        }
        anchors = self._anchors_of(model)
        self.evidence |= {anchor.replica.chip.accelerator: inf for anchor in anchors}
        bounds = {score.method: score.log_bound for score in self._scores}
        self._estimator = Estimator(self._constants, factors, bounds, anchors)
        self._asked = asked = requests_of(model, scenario, given, _as_tested(model, anchors))
        self._estimates: dict[str, Estimate] = {}
        self.output_tokens: float | None = asked.output_tokens
        lengths = f"{asked.input_tokens:,.0f} tokens in and {asked.output_tokens:,.0f} out"
        self.subject = model.name
        self.conditions = f"That is for {lengths}, with {asked.limits}."

    def fleet(self, accelerator: str, load: Load | None) -> Fleet | str:
        """The fleet, or why there is none."""
        if not (chip := self._chips.get(accelerator)):
            return "the catalog lacks the peak or the bandwidth"
        asked = self._asked.replica(chip)
        fitting = splits(asked)
        tried = [asked] if self._asked.tensor_parallel else fitting
        if asked.model.heads % asked.tensor_parallel:
            return f"{asked.model.heads} heads cannot be split {asked.tensor_parallel} ways"
        if not (tried and tried[0].max_concurrency):
            return "the model and one request do not fit the memory"
        found = self._estimator.best(tried, self._asked.limits, load.with_spare if load else None)
        if not found:
            return "the limits (--ttft, --tpot) are missed at any load"
        self._estimates[accelerator] = found
        return self._row(found, min(r.tensor_parallel for r in (*tried, *fitting)), load)

    def findings(self, rows: Sequence[Fleet]) -> Iterator[str]:
        yield self._sureness(rows[0])

    def diagnostics(self, rows: Sequence[Fleet]) -> Iterator[str]:
        if isinstance(best := rows[0], ModelFleet):
            yield (
                f"With weights in {best.precision} (--precision) and the KV cache in"
                f" {best.kv_precision}, the model fits on {best.least_tensor_parallel} ×"
                f" {best.accelerator}. A copy on {best.tensor_parallel} has memory for"
                f" {counted(best.max_concurrency, 'request')} and runs {figure(best.concurrency)}"
                f" at once, limited by {_LIMITS[best.limited_by]}."
            )
        yield "--input-tokens, --output-tokens, --ttft and --tpot change the requests and limits."

    def next_steps(self, best: Fleet) -> Iterator[NextStep]:
        if best.basis != "load_tests":
            hardware = f"accelerator={best.replica_size}x{best.accelerator}"
            yield next_step("To add a load test of yours", "add", "FILE", "--set", hardware)

    def doubts(self, best: Fleet) -> Iterator[str]:
        asked, name = self._asked, best.accelerator
        if 0 < asked.model.context_length < asked.input_tokens + asked.output_tokens:
            yield f"The model takes only {asked.model.context_length:,} tokens in one request."
        if asked.model.is_assumed:
            yield "Only the model's size is known, so its shape and KV cache are typical ones."
        if best.replica_size > self._chips[name].domain:
            yield "A copy spans several machines, as no measurement here does. It needs a fabric."
        if not best.throughput_per_accelerator_low:
            yield f"At the slow end of its range, {name} misses the limits at any load."
        if asked.as_tested:
            yield f"This takes {listed(asked.as_tested)} from your load tests."
        found = self._estimates[name]
        yield from self._cost_of_limits(found)
        yield from _doubts_of_tests(found, asked.limits)

    def _cost_of_limits(self, found: Estimate) -> Iterator[str]:
        usual = found.usual
        if usual.limited_by not in ("ttft", "tpot"):
            return
        free = self._estimator.best([usual.replica], Limits(), None)
        if free and usual.throughput < _COSTLY_LIMITS * free.usual.throughput:
            yield (
                f"The limit --{usual.limited_by} is costly: without limits, each accelerator would"
                f" serve {figure(free.usual.throughput / usual.throughput)} times as much."
            )

    def _anchors_of(self, model: Architecture) -> list[Anchor]:
        """From the team's tests of like models, oldest first."""
        every = known_tests(self._data, self._chips)
        alike = [test for test in every if is_like(architecture_of(test.shape), model)]
        self._data.warnings.extend(misfits(alike, self._chips))
        tests = [self._on_usual_variant(test) for test in alike if test.holders(self._chips)]
        anchors = anchors_of(tests, self._chips, self._constants)
        if too_fast := sum(anchor.slowdown < _LEAST_SLOWDOWN for anchor in anchors):
            self._data.warnings.append(
                f"Left out as too fast to be true: {counted(too_fast, 'load test')}. Check the"
                ' model and the accelerators in: trainrank query "from load_tests"'
            )
        return [anchor for anchor in anchors if anchor.slowdown >= _LEAST_SLOWDOWN]

    def _on_usual_variant(self, test: LoadTest) -> LoadTest:
        variants = test.holders(self._chips)
        usual = max(variants, key=lambda name: self._site.weight(name, self.evidence))
        if test.variants[1:]:
            taken = f"Your load tests on {test.stated_accelerator} are read as being on {usual}."
            self._data.warnings.append(taken)
        return replace(test, accelerator=usual)

    def _row(self, found: Estimate, least: int, load: Load | None) -> ModelFleet:
        usual, replica = found.usual, found.usual.replica
        served = Throughput(
            accelerator=replica.chip.accelerator,
            throughput_per_accelerator=usual.throughput,
            throughput_per_accelerator_low=found.low,
            throughput_per_accelerator_high=found.high,
            unit="tokens/s",
            basis=found.basis.name,
            evidence_count=found.basis.count,
            replica_size=replica.tensor_parallel,
        )
        return ModelFleet(
            **vars(self._site.fleet(served, load)),
            base_model=replica.model.name,
            input_tokens=replica.input_tokens,
            output_tokens=replica.output_tokens,
            precision=replica.precision,
            kv_precision=replica.cache_precision,
            tensor_parallel=replica.tensor_parallel,
            least_tensor_parallel=least,
            weights_gb=replica.weights_gb,
            kv_cache_gb_per_request=replica.request_cache_gb,
            max_concurrency=replica.max_concurrency,
            concurrency=usual.concurrency,
            p99_ttft_ms=usual.p99_ttft_ms,
            p99_tpot_ms=usual.p99_tpot_ms,
            limited_by=usual.limited_by,
        )

    def _sureness(self, best: Fleet) -> str:
        formula = "The formula of latency is untested here, for want of published curves."
        for score in (score for score in self._scores if score.method == "physical"):
            formula = (
                f"This is estimated from {score.point_count:,} published latencies of well-tuned"
                f" servers: typically {score.median_error:.0%} off per token, more in the count."
            )
        if near := self._estimates[best.accelerator].basis.correction:
            tested = sorted({f"{a.test.base_model} on {a.test.accelerator}" for a in near.anchors})
            formula += (
                f" Your {counted(len(near.anchors), 'test')} of {listed(tested)} corrected it."
            )
        if best.basis == "load_tests":
            return formula
        return f"{formula} Load-test {best.accelerator} before you order."


def _as_tested(model: Architecture, anchors: list[Anchor]) -> Replica | None:
    """The latest test of this very model, unless its tests differ in their lengths."""
    own = [anchor.replica for anchor in anchors if anchor.replica.model == model]
    return own[-1] if own and all(has_like_lengths(own[-1], other) for other in own) else None


def _doubts_of_tests(found: Estimate, limits: Limits) -> Iterator[str]:
    if not (near := found.basis.correction):
        return
    concurrency, same = found.usual.concurrency, found.basis.tests_of_setup
    if not 1 / _ODD_SLOWDOWN < (usual := median(a.slowdown for a in near.anchors)) < _ODD_SLOWDOWN:
        yield (
            f"Your load tests took {figure(usual)} times as long as published servers would, and"
            " so does this. Check their accelerator_count, tensor_parallel and precision."
        )
    if same and concurrency > _FARTHEST_REACH * (most := max(a.concurrency for a in same)):
        yield (
            f"This runs {figure(concurrency)} requests at once in each copy, and your load tests"
            f" reached {figure(most)}. Test that load before you order."
        )
    if same and (least := min(a.test.ttft_ms or 0 for a in same)) > (limits.ttft_ms or inf):
        yield (
            f"None of your load tests met the limit on the first token: they took {figure(least)}"
            " ms or more. This assumes that a lighter load would. Test that before you order."
        )
    lighter = (a.test for a in same if a.concurrency <= concurrency and not a.is_saturated)
    if (worst := max((t.p99_ttft_ms or 0 for t in lighter), default=0)) > (limits.ttft_ms or inf):
        yield (
            f"A load test of yours took {figure(worst)} ms to the first token, at a lighter load."
            " This assumes that requests come at random, and not in bursts."
        )
