"""A ranking in sentences: what is best, how sure that is, and what to try next."""

from collections import Counter
from collections.abc import Iterator
from math import exp

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.filters import Filters
from trainrank.answers.prices import hourly_cost_notes
from trainrank.answers.quality import Rejected, WorkloadWarning
from trainrank.answers.rank_rows import RankedResult
from trainrank.answers.reader import Reader
from trainrank.answers.workloads import Workload
from trainrank.models.cost.prices import is_at
from trainrank.models.intervals import Z_95
from trainrank.text import change, configuration, counted, figure, first_few, listed

_ADD_PRICES = (
    "Write your prices as a table of provider, accelerator and price_per_accelerator_hour"
    " (or gpus and price_per_instance_hour), then: trainrank add prices.csv && trainrank run\n"
    "Or pull a cloud's list: trainrank connect prices lambda\n"
    "A run on a vague name, such as H100, needs a price under that name. A run on several linked"
    " accelerators needs a price for such machines, not for single ones."
)
_BEST = {
    "balanced": "has the best balance of speed and size",
    "time": "is the fastest",
    "efficiency": "gets the most from each accelerator",
    "cost": "is the cheapest",
    "energy": "uses the least energy",
}


def summary(
    data: Reader, workload: Workload, asked: Filters, placed: list[RankedResult], varying: list[str]
) -> str:
    best = placed[0]
    scope = f"{workload.workload} (with {asked})" if asked else workload.workload
    winner = configuration(best.accelerator_count, best.accelerator)
    # The sentence names the provider of a price already.
    named = [name for name in varying if name != "provider" or best.provider != best.priced_by]
    if not workload.is_benchmark and (settings := best.settings_in_words(named)):
        winner += f" with {listed(settings)}"
    elif workload.is_benchmark and not best.is_verified:
        winner = f"your unverified {winner}"
    objective = _in_effect(placed)
    is_alone = len(placed) == 1 and best.result_count == 1
    claim = "is the only result to rank" if is_alone else _BEST[objective]
    if others := sum(row.tied_rank == 1 for row in placed[1:]):
        claim += f", tied with {counted(others, 'other')}"
    sentence = f"For {scope}, {winner} {claim}: {_achievement(workload, best)}."
    return f"{sentence} {balance(data)}" if objective == "balanced" else sentence


def _in_effect(placed: list[RankedResult]) -> str:
    """The objective. At one accelerator count, the best balance is simply the fastest."""
    has_one_count = len({row.accelerator_count for row in placed}) == 1
    return "time" if has_one_count and placed[0].objective == "balanced" else placed[0].objective


def balance(data: Reader) -> str:
    """What the objective "balanced" means."""
    speedup = 2 * data.setting("doubling_efficiency")
    return f"Twice the accelerators rank higher only if they are over {speedup:g}× as fast."


def _achievement(workload: Workload, best: RankedResult) -> str:
    value, unit = _leading_figure(workload, best)
    if not best.relative_error:
        return f"{figure(value)} {unit}"
    margin = exp(Z_95 * best.relative_error)
    return f"{figure(value)} {unit} (95% range {figure(value / margin)}–{figure(value * margin)})"


def _leading_figure(workload: Workload, best: RankedResult) -> tuple[float, str]:
    if best.objective == "cost":
        return best.score, f"{best.currency or ''} {workload.per_job} at {best.priced_by}".strip()
    if best.objective == "energy":
        return best.energy_kwh, f"kWh {workload.per_job}"
    if best.objective == "efficiency" and workload.job:
        return best.speed / best.accelerator_count, f"{workload.unit}/s per GPU"
    if best.objective == "efficiency":
        return best.score, f"GPU-minutes {workload.per_job}"
    return best.speed, f"{workload.unit}/s" if workload.job else f"minutes {workload.per_job}"


def evidence(rows: list[RankedResult], placed: list[RankedResult]) -> str:
    """How many results were ranked, and whether noise could change the first place."""
    own = sum(row.source == "inhouse" for row in rows)
    sources = [counted(len(rows) - own, "MLPerf result")] * (own < len(rows))
    sources += [f"{counted(own, 'result')} of yours"] * bool(own)
    best = placed[0]
    basis = f"Based on {listed(sources)}; the first has {counted(best.run_count, 'run')}."
    if best.relative_error is not None:
        is_tied = any(row.tied_rank for row in placed)
        return basis + " Tied rows differ by less than run-to-run noise." * is_tied
    if len(placed) == 1:
        return f"{basis} Without repeated runs, its noise is unknown."
    lead = change(placed[1].score / best.score - 1).lstrip("+")
    if lead == "0%":
        return f"{basis} The second is level with it; repeat both to tell them apart."
    return (
        f"{basis} Without repeated runs, its lead over the second ({lead} in score) may be chance."
    )


def caveats(
    data: Reader, workload: Workload, placed: list[RankedResult], top: int | None
) -> Iterator[str]:
    rows = placed[:top]
    is_by_cost = rows[0].objective == "cost"
    if workload.is_benchmark:
        if any(row.division == "open" for row in rows):
            yield "Open-division results change the model or method, so their times do not compare."
        if workload.last_round and workload.last_round != data.column("rounds")[-1]:
            yield f"Its last round was {workload.last_round}, so newer accelerators are missing."
        if is_by_cost:
            yield "A cost assumes that the provider's machines are as fast as the submitter's."
        yield from _own_place(placed)
    elif any(row.site and row.priced_by and not is_at(row.priced_by, row.site) for row in rows):
        yield "Some ran elsewhere than they are priced; that assumes an equal speed there."
    if is_by_cost:
        yield from hourly_cost_notes(data, [(row.priced_by, row.accelerator_count) for row in rows])


def _own_place(placed: list[RankedResult]) -> Iterator[str]:
    own = [row for row in placed if row.source == "inhouse"]
    if own and len(own) < len(placed):
        best = own[0]
        yield (
            f"Your best, {configuration(best.accelerator_count, best.accelerator)} in"
            f" {figure(best.speed)} minutes, ranks {best.tied_rank or best.rank} of {len(placed)}."
        )


def cautions(
    data: Reader, workload: Workload, rows: list[RankedResult]
) -> tuple[list[str], list[str]]:
    """The workload's warnings that bear on these rows, and those that can wait for --details."""
    found = data.table(WorkloadWarning, "warnings", workload=workload.workload)
    has_own = any(row.source == "inhouse" for row in rows)
    lesser = {"vague_accelerator"} if has_own else {"vague_accelerator", "unofficial_score"}
    main = [row.warning for row in found if row.kind not in lesser]
    names = [
        row.warning.partition(" may be ")[0] for row in found if row.kind == "vague_accelerator"
    ]
    if names and has_own:
        main.append(f"Your runs do not say which variant of {listed(names, 'or')} they used.")
    return main, [row.warning for row in found if row.kind in lesser]


def methods(workload: Workload, *, is_closed: bool, every_result: bool) -> Iterator[str]:
    if not every_result:
        yield "Each row is the best result on its accelerator and count; --all shows every result."
    if workload.is_benchmark and is_closed:
        yield "Only MLPerf's closed division is ranked, where all train the same model."
    if workload.inhouse_count:
        yield "Your own results are unverified: nobody has reviewed them as MLCommons does."


def next_steps(
    workload: Workload, asked: Filters, placed: list[RankedResult], *, every_result: bool
) -> list[NextStep]:
    name, best = workload.workload, placed[0]
    ranking = ("rank", name, *asked.words)
    steps = []
    if len({row.accelerator_count for row in placed if row.division != "open"}) > 1:
        steps.append(next_step("To see where more accelerators stop paying", "scaling", name))
    if not every_result and best.result_count > 1 and not workload.is_benchmark:
        by = ("--by", best.objective) * (best.objective != "balanced")
        steps.append(next_step("To see every setting that you tried", *ranking, *by, "--all"))
    if len(placed) > 1 and _in_effect(placed) != "time" and best.priced_by is None:
        steps.append(next_step("To rank by speed alone", *ranking, "--by", "time"))
    if len(placed) > 1 and best.accelerator_count and placed[1].accelerator_count:
        pair = (best.result_id, placed[1].result_id)
        steps.append(next_step("To see how the first two differ", "compare", *pair))
    return steps[:2] or [next_step("To list the other workloads", "rank")]


def unscored(data: Reader, by: str, rows: list[RankedResult], scored: set[str]) -> Iterator[str]:
    lacking = [row for row in rows if row.result_id not in scored]
    share = f"{len(lacking):,} of {counted(len(rows), 'result')}"
    if lacking and by == "cost":
        yield (
            f"{share} are left out, as they have no price: {_commonest(lacking, 3)}. Add prices for"
            " machines that can run the job with trainrank add FILE."
        )
    if by == "cost" and data.table(Rejected, "quarantine", source="prices"):
        yield 'Some prices were refused; see trainrank query "from quarantine".'
    if lacking and by == "energy":
        yield f"{share} have no measured energy, so the best may be missing."


def why_no_score(workload: str, by: str, timed: list[RankedResult]) -> str:
    if by == "cost":
        return f"No accelerator of {workload} has a price: {_commonest(timed)}.\n{_ADD_PRICES}"
    if by == "energy":
        return (
            f"No result of {workload} has measured energy, and none is estimated from TDP."
            " Runs of your own workloads give it as energy_kj or average_power_w."
        )
    return f"{workload} has no result that can be ranked by {by}."


def _commonest(rows: list[RankedResult], most: int = 8) -> str:
    names = [name for name, _ in Counter(row.accelerator for row in rows).most_common() if name]
    return first_few(names, most)
