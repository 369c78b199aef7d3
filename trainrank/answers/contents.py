"""What a home holds and where to start, for `trainrank` alone and for the end of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.open_home import OpenHome
from trainrank.answers.overview import suggested_workloads
from trainrank.answers.prices import CONNECT_PRICES
from trainrank.answers.rank import Ranking, rank
from trainrank.answers.reader import Reader, question
from trainrank.journal import last_run

_PURPOSE = "trainrank tells you what to train and serve a model on, and what it costs."
_PLAN = ("plan", "--model", "llama-3.1-8b", "--tokens", "2T", "--deadline", "30d")
_HELP = next_step("To see all commands", "--help")


@dataclass(frozen=True)
class Holding:
    """One kind of evidence in a home, how much of it there is, and the command that shows it."""

    evidence: str
    count: int
    command: str


@dataclass(frozen=True)
class _Counts:
    training_results: int
    inference_results: int
    published_runs: int
    own_runs: int
    load_tests: int
    logged_gpus: int
    prices: int


class Contents(TypedAnswer[Holding]):
    """The answer of `trainrank` alone: one row for each kind of evidence."""


def contents(opened: OpenHome) -> Contents:
    if opened.latest is None:
        start = next_step("To load the public results, which takes under a minute", "run")
        summary = f"{_PURPOSE} Nothing is published in {opened.home.root} yet."
        return Contents(summary=summary, records=[], next_steps=[start, _HELP])
    has_failed = last_run(opened.home).state == "failed"
    return _published(opened, str(opened.home.root), has_failed=has_failed)


@question
def _published(data: Reader, folder: str, *, has_failed: bool) -> Contents:
    (counts,) = data.rows(_Counts, "holdings")
    day = data.publication.manifest["created_at"][:10]
    return Contents(
        summary=f"{_PURPOSE} This is what {folder} holds, as published on {day}.",
        records=_holdings(counts),
        doubts=["The last run failed, so this may be stale. trainrank status says why."]
        * has_failed,
        next_steps=list(_where_to_start(counts)),
    )


def holdings(data: Reader) -> list[Holding]:
    return _holdings(*data.rows(_Counts, "holdings"))


def _holdings(counts: _Counts) -> list[Holding]:
    return [
        Holding("MLPerf Training results", counts.training_results, "rank"),
        Holding("MLPerf Inference results", counts.inference_results, "size"),
        Holding("Other published runs", counts.published_runs, "plan --model MODEL"),
        Holding("Your training runs", counts.own_runs, "rank"),
        Holding("Your load tests", counts.load_tests, "size --model MODEL"),
        Holding("Your GPUs with telemetry", counts.logged_gpus, "health"),
        Holding("Your prices", counts.prices, 'query "from prices"'),
    ]


def _where_to_start(counts: _Counts) -> Iterator[NextStep]:
    yield next_step("To plan a training run", *_PLAN)
    if not counts.prices:
        yield CONNECT_PRICES
    if not counts.own_runs:
        yield next_step("To add your own runs or logs", "add", "FILE")
    yield next_step("To open the report", "report")
    yield _HELP


def first_look(opened: OpenHome) -> Ranking | None:
    """The ranking that ends a run: the top of the most measured workload, and where to go on."""
    headline, own = suggested_workloads(opened)
    if not headline:
        return None
    steps = [next_step("To plan a training run", *_PLAN)]
    steps += [next_step("To rank the workload that you have run most", "rank", n) for n in own[:1]]
    return replace(cast("Ranking", rank(opened, headline[0], top=5)), next_steps=steps)
