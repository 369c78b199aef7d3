"""Finds every setting in which two sides' own runs differ, and makes trials of all their runs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

from trainrank.host_settings import NOT_SET, is_label, is_option
from trainrank.models.diagnosis.gaps import SETTINGS, Hardware
from trainrank.models.diagnosis.suspects import Stratum, Trial
from trainrank.rows import grouped

UNKNOWN = "unknown"
# What else a team's result states.
FIELDS = (
    *SETTINGS,
    *("data_parallel", "gradient_accumulation", "epochs", "steps", "training_task", "base_model"),
    *("memory_gb", "link_gb_s", "tdp_w", "pcie_generation", "host_link_gb_s"),
)
# Where a run was made. That is no setting: it stands for all that was not recorded there.
PLACES = ("provider", "system", "hosts")
# The rivals of every suspect. No setting's name has a space at its start.
THE_PLACE, CHANCE = " place", " chance"


@dataclass(frozen=True)
class OwnRun:
    """A team's run. `side` is 1 on the slow side, -1 on the fast one, and else 0."""

    run_id: str
    hardware: Hardware
    side: int
    job_minutes: float
    settings: Mapping[str, str]
    is_recorded: bool = False

    def value(self, name: str) -> str:
        lacking = NOT_SET if self.is_recorded and is_option(name) else UNKNOWN
        return self.settings.get(name, lacking)


@dataclass(frozen=True)
class Contrast:
    """A setting's value on the slow side and on the fast one."""

    slow: str
    fast: str
    # As in "1 of 4 runs", where most of the slow side is like the fast one.
    remark: str = ""

    @property
    def is_known(self) -> bool:
        return UNKNOWN not in (self.slow, self.fast)


def labels(runs: Sequence[OwnRun], columns: set[str]) -> set[str]:
    """The names that are no settings. Of a file's `columns`, also those that vary like outcomes."""
    names = {name for run in runs for name in run.settings}
    return {name for name in names if name in PLACES or (is_label(name) and name not in FIELDS)} | {
        name
        for name in columns
        if len({run.settings.get(name) for run in runs} - {None}) > max(2, 0.7 * len(runs))
    }


def contrasts(runs: Sequence[OwnRun]) -> dict[str, Contrast]:
    """What differs on most of the hardware that the two sides share."""
    sides = [run for run in runs if run.side]
    groups = grouped(sides, lambda run: run.hardware).values()
    found = {}
    for name in dict.fromkeys(name for run in sides for name in run.settings):
        differing = Counter(filter(None, (_contrast(own, name) for own in groups)))
        if 2 * differing.total() > len(groups):
            found[name] = differing.most_common(1)[0][0]
    return found


def _contrast(runs: list[OwnRun], name: str) -> Contrast | None:
    slow, fast = (_values([run for run in runs if run.side == side], name) for side in (1, -1))
    usual, usual_fast = (_commonest(values) for values in (slow, fast))
    if set(usual).isdisjoint(usual_fast):
        return Contrast(usual[0], usual_fast[0])
    # Once a team has tried the fast side's settings, few of its runs may have the first ones.
    for value, count in slow.most_common():
        if value not in fast:
            return Contrast(value, usual_fast[0], f"{count:,} of {slow.total():,} runs")
    return None


def _values(runs: list[OwnRun], name: str) -> Counter[str]:
    values = Counter(run.value(name) for run in runs)
    return values - Counter({UNKNOWN: len(runs)}) or values


def _commonest(values: Counter[str]) -> list[str]:
    return sorted(value for value, count in values.items() if count == max(values.values()))


def trials_of(
    runs: Sequence[OwnRun], suspects: Mapping[str, Contrast], not_settings: set[str]
) -> list[Trial]:
    """Each run with the suspects that it has as the slow side does, and their two rivals."""
    names = {name for run in runs for name in run.settings} - not_settings
    # A run that leaves a setting unknown is taken to have it as the two sides do.
    sides = [run for run in runs if run.side]
    usual = {name: _commonest(_values(sides, name))[0] for name in sorted(names - suspects.keys())}
    slow_in = [{name for name, c in suspects.items() if run.value(name) == c.slow} for run in runs]
    all_slow = [run for run, own in zip(runs, slow_in, strict=True) if len(own) == len(suspects)]
    places = _at_slow_place(runs)
    return [
        Trial(
            Stratum(
                (run.hardware, isinstance(place, str) and place), (*_rest(run, suspects, usual),)
            ),
            log(run.job_minutes),
            frozenset([*own, *[THE_PLACE] * (place is True), *[CHANCE] * (all_slow == [run])]),
        )
        for run, own, place in zip(runs, slow_in, places, strict=True)
    ]


def _rest(
    run: OwnRun, suspects: Mapping[str, Contrast], usual: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """The settings in which a run is like neither side."""
    for name, contrast in suspects.items():
        if run.value(name) not in (contrast.slow, contrast.fast):
            yield name, run.value(name)
    for name, value in usual.items():
        if run.value(name) not in (value, UNKNOWN) and value != UNKNOWN:
            yield name, run.value(name)


def _at_slow_place(runs: Sequence[OwnRun]) -> list[bool | str]:
    """For each run whether it was made where the slow side was; or else a third site's name."""
    for name in PLACES:
        slow, fast = ({run.value(name) for run in runs if run.side == side} for side in (1, -1))
        if slow.isdisjoint(fast):
            values = [run.value(name) for run in runs]
            # A cloud gives other nodes each time.
            known = {*values} if name == "hosts" else slow | fast | {UNKNOWN}
            return [value not in fast if value in known else value for value in values]
    # Runs are proposed from the slow side, so any that is not the fast side's counts as made there.
    return [run.side != -1 for run in runs]
