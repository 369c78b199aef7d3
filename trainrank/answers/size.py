"""The `size` command: how many accelerators serve a load, and which serve it best."""

from collections.abc import Collection
from dataclasses import dataclass
from math import inf

from trainrank.answers import size_notes
from trainrank.answers.accelerator_names import AcceleratorNames, as_listed, load_accelerators
from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.model import read_as
from trainrank.answers.options import Amount, Several, parts, share_reading
from trainrank.answers.prices import CONNECT_PRICES, load_prices, pue_of
from trainrank.answers.reader import Reader, question
from trainrank.answers.size_benchmark import BenchmarkSizing, InferenceWorkload, find_benchmark
from trainrank.answers.size_fleet import ORDERS, Fleet, Site
from trainrank.answers.size_load import Load, load_of
from trainrank.answers.size_model import ModelSizing
from trainrank.answers.size_requests import SCENARIOS, ModelOptions, length_of
from trainrank.catalog.models import find_architecture
from trainrank.catalog.spellings import Listed
from trainrank.errors import UserError, near_matches
from trainrank.models.planning.facility import Overhead
from trainrank.price_terms import SPOT
from trainrank.rows import grouped
from trainrank.text import counted, listed

_MOST_STEPS = 2

Sizing = BenchmarkSizing | ModelSizing


class InferenceWorkloads(TypedAnswer[InferenceWorkload]):
    """The answer of `size` when neither a benchmark nor a model is named."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Sizes(TypedAnswer[Fleet]):
    """The answer of `size`: a row for each accelerator, the best first."""


@question
def size(
    data: Reader,
    workload: str | None = None,
    *,
    model: str | None = None,
    load: Amount | None = None,
    scenario: str | None = None,
    accelerator: Several = None,
    spare: Amount | None = None,
    by: str | None = None,
    input_tokens: Amount | None = None,
    output_tokens: Amount | None = None,
    ttft: Amount | None = None,
    tpot: Amount | None = None,
    precision: str | None = None,
    kv_precision: str | None = None,
    tensor_parallel: int | str | None = None,
    provider: Several = None,
    region: Several = None,
    term: Several = None,
    pue: Amount | None = None,
) -> Sizes | InferenceWorkloads:
    """Sizes a fleet for a benchmark of MLPerf Inference or a model; without either, lists those."""
    if workload is None and model is None:
        return _list_benchmarks(data, is_sizing=load is not None)
    given = ModelOptions(
        input_tokens, output_tokens, ttft, tpot, precision, kv_precision, tensor_parallel
    )
    site = _site(data, provider, region, term, pue)
    sizing = _sizing(data, site, workload, model, _choice("--scenario", scenario, SCENARIOS), given)
    length = length_of("--output-tokens", output_tokens) or sizing.output_tokens
    peak = load_of(load, spare, is_tokens=sizing.is_tokens, output_tokens=length)
    asked = _names(data, site, sizing.evidence).find_each(parts(accelerator))
    names = asked or list(sizing.evidence or site.catalog)
    rows, left_out = _fleets(sizing, names, peak)
    order = _order(_choice("--by", by, ORDERS), rows)
    rows.sort(key=lambda row: (ORDERS[order](row) or inf, -row.throughput_per_accelerator))
    best, subject = rows[0], sizing.subject
    fleet = peak and size_notes.fleet_summary(subject, peak, best, order)
    return Sizes(
        summary=f"{fleet or size_notes.leaders(subject, rows)} {sizing.conditions}",
        records=rows,
        doubts=[
            *share_reading("--spare", spare, peak.spare if peak else None),
            *sizing.doubts(best),
            *size_notes.price_doubts(best),
            *size_notes.close_call(rows, order),
        ],
        findings=list(sizing.findings(rows)),
        diagnostics=[*sizing.diagnostics(rows), *size_notes.assumptions(site, peak, rows)],
        warnings=[
            *left_out,
            *([] if asked else size_notes.unmeasured(site, names)),
        ],
        notices=data.notices,
        next_steps=_next_steps(
            sizing, site, best, ["--model", model] if model else [str(workload)]
        ),
    )


def _next_steps(sizing: Sizing, site: Site, best: Fleet, subject: list[str]) -> list[NextStep]:
    steps = [*sizing.next_steps(best), *[CONNECT_PRICES] * (not site.prices)]
    if not best.accelerator_count:
        load = 100 if sizing.output_tokens or not sizing.is_tokens else "50k tokens/s"
        steps.insert(0, next_step("To size a fleet for a load", "size", *subject, "--load", load))
    return steps[:_MOST_STEPS] or [next_step("To see all benchmarks in the report", "report")]


def _fleets(sizing: Sizing, names: list[str], load: Load | None) -> tuple[list[Fleet], list[str]]:
    """The accelerators' fleets, and sentences on those that have none."""
    found = {name: sizing.fleet(name, load) for name in names}
    reasons = {name: why for name, why in found.items() if isinstance(why, str)}
    alike = grouped(reasons, reasons.__getitem__).items()
    left_out = [f"Left out, because {reason}: {size_notes.some(own)}." for reason, own in alike]
    if not (rows := [row for row in found.values() if isinstance(row, Fleet)]):
        raise UserError(f"No accelerator can serve {sizing.subject}. {' '.join(left_out)}")
    return rows, left_out


def _list_benchmarks(data: Reader, *, is_sizing: bool) -> InferenceWorkloads:
    rows = data.table(InferenceWorkload, "inference_workloads")
    if is_sizing or not rows:
        names = near_matches("", {row.workload for row in rows}) if rows else "None is here."
        raise UserError(f"Name a model with --model, or a benchmark of MLPerf Inference. {names}")
    count = counted(len({row.workload for row in rows}), "benchmark")
    return InferenceWorkloads(
        summary=f"MLPerf Inference has {count} to size a fleet for. --model takes any other.",
        records=rows,
        next_steps=[
            next_step("To size a fleet for a model", "size", "--model", "70B", "--load", 200)
        ],
        notices=data.notices,
    )


def _sizing(
    data: Reader,
    site: Site,
    workload: str | None,
    model: str | None,
    scenario: str | None,
    given: ModelOptions,
) -> Sizing:
    if model is not None and workload is None:
        architecture = find_architecture(model)
        # A typical shape is among the doubts.
        data.warnings.extend([] if architecture.is_assumed else read_as(model, architecture))
        return ModelSizing(data, site, architecture, scenario, given)
    if model is not None or workload is None:
        raise UserError("Name either a benchmark or --model, and not both.")
    for name in (n for n, value in vars(given).items() if value is not None):
        if name != "output_tokens":
            raise UserError(f"A benchmark fixes --{name.replace('_', '-')}. Use it with --model.")
    benchmark = find_benchmark(data, workload, scenario)
    if given.output_tokens is not None:
        data.warnings.append("--output-tokens only turns requests into tokens; the rates stay.")
    return BenchmarkSizing(data, site, benchmark)


def _choice(option: str, typed: str | None, choices: Collection[str]) -> str | None:
    if typed is not None and typed.lower() not in choices:
        raise UserError(f'{option} is "{typed}"; expected {listed([*choices], "or")}.')
    return typed and typed.lower()


def _site(
    data: Reader, provider: Several, region: Several, term: Several, pue: Amount | None
) -> Site:
    prices = load_prices(data, provider=provider, region=region, term=term)
    # A service cannot wait for its machines to come back, so spot counts only if it is asked for.
    steady = [price for price in prices if price.term != SPOT or parts(term) or parts(provider)]
    (overhead,) = data.table(Overhead, "drawn_power")
    catalog = load_accelerators(data)
    return Site(catalog, steady, overhead, pue_of(pue))


def _names(data: Reader, site: Site, evidence: dict[str, float]) -> AcceleratorNames:
    known = as_listed(site.catalog)
    known += [Listed(name, None, None, None) for name in evidence if name not in site.catalog]
    return AcceleratorNames(known, lambda name: site.weight(name, evidence), data.warnings)


def _order(asked: str | None, rows: list[Fleet]) -> str:
    is_priced = any(row.cost_per_million for row in rows)
    if asked == "cost" and not is_priced:
        raise UserError(
            "None of these accelerators has a price. Add some: trainrank add prices.csv"
        )
    return asked or ("cost" if is_priced else "throughput")
