"""Orders what differs between two sides by the evidence against it, and proposes the next runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import log1p

from trainrank.answers.own_runs import Fault, OwnRuns
from trainrank.models.diagnosis.gaps import Share
from trainrank.models.diagnosis.likelihood import OF_THE_MACHINE, likelihood_order
from trainrank.models.diagnosis.run_settings import CHANCE, THE_PLACE, Contrast, trials_of
from trainrank.models.diagnosis.suspects import (
    CLEARED,
    CONFIRMED,
    OPEN,
    VERDICTS,
    Effect,
    Trial,
    Weighing,
    fewest_runs,
)

# With this share of the gap confirmed, no more runs are proposed.
_EXPLAINED = 0.75


@dataclass(frozen=True)
class Suspect:
    """A setting that differs. It is `confirmed` or `cleared` by the team's runs, or still `open`.

    `effect` is how much longer runs take with the slow side's value, if it is confirmed.
    """

    setting: str
    slow_value: str
    fast_value: str
    verdict: str
    # What `diagnose` found of it on the slow side, and the command that would change that.
    finding: str | None = None
    command: str | None = None
    effect: float | None = None
    effect_low: float | None = None
    effect_high: float | None = None
    run_count: int | None = None


@dataclass(frozen=True)
class Change:
    setting: str
    value: str


@dataclass(frozen=True)
class NextRun:
    """A run to make: as the slow side, but with these values. With none, it is a repeat."""

    like: str
    changes: list[Change]


@dataclass(frozen=True)
class Inquiry:
    suspects: list[Suspect]
    next_runs: list[NextRun] = field(default_factory=list)
    # The slow side's own warnings that concern no suspect.
    other_faults: list[Fault] = field(default_factory=list)
    # Why other runs on the hardware told nothing: how many of them have each further setting.
    unlike: Mapping[str, int] = field(default_factory=dict)
    # Those of THE_PLACE and CHANCE that the runs have not ruled out.
    rivals: Sequence[str] = ()

    def named(self, verdict: str) -> list[Suspect]:
        return [suspect for suspect in self.suspects if suspect.verdict == verdict]


def inquire(
    slow: str, differing: Mapping[str, Contrast], own: OwnRuns, gap: float, shares: list[Share]
) -> Inquiry:
    """`slow` names the slow side, and `gap` is the difference of the sides' log times."""
    flags, fast_flags = _by_setting(own.slow_faults), _by_setting(own.fast_faults)
    severities = [{name: f.severity for name, f in side.items()} for side in (flags, fast_flags)]
    names = sorted(
        (name for name, both in differing.items() if both.is_known and name not in own.labels),
        key=lambda name: likelihood_order(name, differing[name].slow, *severities),
    )
    trials = (
        trials_of(own.runs, {name: differing[name] for name in names}, own.labels)
        if own.runs
        else []
    )
    rivals = [name for name in (THE_PLACE, CHANCE) if any(name in t.slow_in for t in trials)]
    weighed = _with_shares(_weigh([*names, *rivals], trials, gap), shares, len(trials))
    suspects = sorted(
        (_suspect(name, differing[name], flags.get(name), weighed) for name in names),
        key=lambda suspect: (VERDICTS.index(suspect.verdict), -(suspect.effect or 0)),
    )
    sizes = Counter(trial.stratum for trial in trials)
    alone = (
        t for t, run in zip(trials, own.runs, strict=True) if not run.side and sizes[t.stratum] == 1
    )
    shared = {fault.check for fault in own.fast_faults}
    other = (f for f in own.slow_faults if f.check not in shared and not {*f.settings} & {*names})
    found = Inquiry(
        suspects,
        other_faults=list({fault.check: fault for fault in other}.values()),
        unlike=Counter(name for trial in alone for name, _ in trial.stratum.settings),
        rivals=[name for name in rivals if weighed.verdicts[name] != CLEARED],
    )
    return replace(found, next_runs=_next_runs(slow, found, gap))


def _weigh(suspects: list[str], trials: Sequence[Trial], gap: float) -> Weighing:
    if not trials:
        return Weighing(dict.fromkeys(suspects, OPEN), {})
    # Here, so that comparing public results need not wait for NumPy.
    from trainrank.models.diagnosis.weighing import weigh_suspects

    return weigh_suspects(suspects, trials, gap)


def _by_setting(faults: list[Fault]) -> dict[str, Fault]:
    return {name: fault for fault in reversed(faults) for name in fault.settings}


def _with_shares(weighed: Weighing, shares: list[Share], run_count: int) -> Weighing:
    """A regression on many runs can confirm more than two settings."""
    alone = (share for share in shares if share.is_supported and len(share.settings) == 1)
    effects = {
        share.settings[0]: _effect(share, run_count) for share in alone if (share.share or 0) > 0
    }
    verdicts = {**weighed.verdicts, **dict.fromkeys(effects, CONFIRMED)}
    return Weighing(verdicts, {**effects, **weighed.effects})


def _effect(share: Share, run_count: int) -> Effect:
    """Of the slow side over the fast one, whichever of them was named first."""
    effect, *ends = (e or 0 for e in (share.effect, share.effect_low, share.effect_high))
    if effect < 0:
        effect, *ends = (1 / (1 + e) - 1 for e in (effect, *ends))
    return Effect(effect, min(ends), max(ends), run_count)


def _suspect(name: str, both: Contrast, fault: Fault | None, weighed: Weighing) -> Suspect:
    effect = weighed.effects.get(name)
    return Suspect(
        name,
        both.slow,
        both.fast,
        weighed.verdicts[name],
        fault.found if fault else None,
        fault.command if fault else None,
        **(vars(effect) if effect else {}),
    )


def _next_runs(slow: str, found: Inquiry, gap: float) -> list[NextRun]:
    """What belongs to the machine is tried last, when all that a run can change is cleared."""
    if sum(log1p(suspect.effect or 0) for suspect in found.suspects) > _EXPLAINED * gap:
        return []
    values = {suspect.setting: suspect.fast_value for suspect in found.named(OPEN)}
    names = [name for name in values if name not in OF_THE_MACHINE] or list(values)
    runs = [NextRun(slow, [Change(n, values[n]) for n in own]) for own in fewest_runs(names)]
    # With one suspect, a fast run may only show that the slow one was a fluke.
    if len(names) == 1 and CHANCE in found.rivals:
        return [*runs * (THE_PLACE in found.rivals), NextRun(slow, [])]
    return runs
