"""The `check` and `add` commands: show how a team's files are read, and add them to the home."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from trainrank.answers.answer import Answer, NextStep, next_step
from trainrank.answers.gpus import GpuSummary
from trainrank.answers.open_home import OpenHome

if TYPE_CHECKING:
    from trainrank.parsing.options import Options

File = str | os.PathLike[str]
# As a mapping, or as texts such as "accelerator=H100".
Pairs = Mapping[str, object] | Sequence[str] | str | None

_MOST_FILES_IN_A_STEP = 6


@dataclass(frozen=True)
class CheckedTable:
    """How a table of runs or a GPU log was read. `fields` has each field, its column and unit."""

    heading: str
    fields: Sequence[tuple[str, str, str]]
    kept_as_other: Sequence[str] = ()
    not_stored: Sequence[str] = ()
    gpus: Sequence[GpuSummary] = ()


@dataclass(frozen=True)
class CheckedSpeed:
    """The checked runs of one workload, hardware and outcome, with the range of their speeds."""

    workload: str
    accelerator: str | None
    accelerator_count: int | None
    outcome: str
    run_count: int
    lowest: float | None
    highest: float | None
    unit: str


@dataclass(frozen=True)
class CheckedHost:
    """A host that the checked files describe."""

    host: str
    file: str
    accelerator: str | None


@dataclass(frozen=True)
class CheckedJob:
    """A job of the scheduler that was tried."""

    job_id: str
    state: str
    started_at: datetime | None
    ended_at: datetime | None
    minutes: float | None
    node_count: int | None
    hosts: str | None
    accelerator: str | None
    accelerator_count: int | None


@dataclass(frozen=True)
class CheckedWorkload:
    """A workload in the checked files, and how much they hold of it."""

    workload: str
    measure: str
    result_count: int
    run_count: int
    accelerators: list[str]


@dataclass(frozen=True)
class CheckedPace:
    """A checked run whose steps were timed: its steady speed, and where its other time went."""

    run_id: str
    step_time_s: float
    step_time_low_s: float | None
    step_time_high_s: float | None
    timed_steps: int | None
    tokens_per_second: float | None
    startup_s: float | None
    checkpoint_s: float | None
    stall_s: float | None


@dataclass(frozen=True)
class CheckedPrice:
    """An hourly price in the checked files."""

    file: str
    line: int | None
    provider: str
    instance: str | None
    accelerator: str
    variants: list[str]
    accelerators_per_instance: int
    price_per_instance_hour: float
    price_per_accelerator_hour: float
    currency: str | None
    region: str | None
    zone: str | None
    term: str | None
    commitment_months: float | None
    has_fabric: bool | None
    likely_variants: list[str]
    priced_at: datetime | None


@dataclass(frozen=True)
class CheckedPurchase:
    """A price to buy in the checked files."""

    file: str
    line: int | None
    provider: str
    accelerator: str
    accelerator_count: int | None
    purchase_price: float
    price_per_accelerator: float
    currency: str | None


@dataclass(frozen=True)
class CheckedLoadTest:
    """A load test in the checked files. `base_model` is None for a model that is not known."""

    file: str
    tool: str
    stated_model: str
    base_model: str | None
    accelerator: str
    accelerator_count: int
    tensor_parallel: int
    precision: str
    input_tokens: float
    output_tokens: float
    throughput: float
    concurrency: float
    ttft_ms: float | None
    tpot_ms: float
    p99_ttft_ms: float | None
    p99_tpot_ms: float | None
    request_count: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Checked(Answer):
    """The answer of `check` and `add`. Its rows are the files' runs, or else what they hold."""

    cells: Callable[[], Iterable[Sequence[object]]]
    # Whether each file gave some run, GPU or price.
    is_usable: bool = True
    # The warnings in two parts, with what is wrong in many places said once.
    brief_problems: Sequence[str] = ()
    brief_warnings: Sequence[str] = ()
    # Where the files were put.
    filed: Sequence[str] = ()
    has_host_faults: bool = False
    speeds: Sequence[CheckedSpeed] = ()
    hosts: Sequence[CheckedHost] = ()
    jobs: Sequence[CheckedJob] = ()
    tables: Sequence[CheckedTable] = ()
    workloads: Sequence[CheckedWorkload] = ()
    paces: Sequence[CheckedPace] = ()
    prices: Sequence[CheckedPrice] = ()
    # The prices to show: of a long list, each provider's cheapest for each accelerator.
    brief_prices: Sequence[CheckedPrice] = ()
    purchases: Sequence[CheckedPurchase] = ()
    load_tests: Sequence[CheckedLoadTest] = ()
    # Fields and values, if the files only describe machines.
    machines: Sequence[Mapping[str, str]] = ()

    def values(self) -> Iterable[Sequence[object]]:
        return self.cells()

    def warning_of(self, remarks: Sequence[str]) -> "Checked":
        """The answer with more warnings, which on a screen come before those that it has."""
        brief = [*remarks, *self.brief_warnings]
        return replace(self, warnings=[*self.warnings, *remarks], brief_warnings=brief)

    def concluded(self, outcome: str, *steps: NextStep, filed: Sequence[str] = ()) -> "Checked":
        """The answer with what was then done, which also stands beside CSV and JSON."""
        return replace(
            self,
            summary=f"{self.summary} {outcome}",
            warnings=[*self.warnings, *filed, outcome],
            filed=filed,
            next_steps=steps,
        )

    def in_brief(self) -> "Checked":
        """The answer for a screen: problems come first, and nothing is said twice."""
        return replace(
            self,
            doubts=self.brief_problems,
            warnings=self.brief_warnings,
            diagnostics=[*self.diagnostics, *self.filed],
        )


def check(
    opened: OpenHome, *files: File | Iterable[File], set: Pairs = None, map: Pairs = None
) -> Checked:
    """Reads files of runs, telemetry, load tests or prices as a run would, and changes nothing."""
    # Here and below, because reading files takes pandas.
    from trainrank.answers.trial_read import check_files

    return check_files(opened.home, paths_of(files), options_of(set, map))


def add(
    opened: OpenHome, *files: File | Iterable[File], set: Pairs = None, map: Pairs = None
) -> Checked:
    """Checks the files, and puts the usable ones in the home for the next run to publish."""
    from trainrank.answers.adding import add_files

    return add_files(opened.home, paths_of(files), options_of(set, map))


def paths_of(files: Iterable[File | Iterable[File]]) -> list[Path]:
    nested = ([one] if isinstance(one, str | os.PathLike) else one for one in files)
    return [Path(file) for some in nested for file in some]


def step_on_files(purpose: str, command: str, paths: Sequence[Path], *options: object) -> NextStep:
    """A step on the same files. Those of a large glob would fill the screen, and are not named."""
    if len(paths) > _MOST_FILES_IN_A_STEP:
        return next_step(f"{purpose} (name the same files)", command, "FILES", *options)
    return next_step(purpose, command, *paths, *options)


def options_of(values: Pairs, columns: Pairs) -> "Options":
    from trainrank.parsing.options import parse_options

    def as_texts(pairs: Pairs) -> list[str]:
        if isinstance(pairs, Mapping):
            return [f"{name}={value}" for name, value in pairs.items()]
        return [pairs] if isinstance(pairs, str) else list(pairs or ())

    return parse_options(as_texts(values), as_texts(columns))
