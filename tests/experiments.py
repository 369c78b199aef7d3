"""Plays a team that makes the runs that `compare` proposes, on a machine with planted causes."""

from math import exp, log

from trainrank.answers.own_runs import OwnRuns
from trainrank.answers.suspects import inquire
from trainrank.models.diagnosis.run_settings import OwnRun, contrasts

HARDWARE = ("w", "H100", 8)


def investigate(random, costs, noise, count=7, rounds=1, places=("provider",)):
    """The settings that are confirmed in the end, with their effects, and the runs that it took.

    `costs` has each cause's factor on the time. That of "provider" goes with no setting.
    """
    names = [f"s{number}" for number in range(count)]
    slow, fast = (dict.fromkeys((*names, *places), v) for v in ("slow", "fast"))

    def run(side, settings):
        level = sum(log(factor) for name, factor in costs.items() if settings[name] == "slow")
        return OwnRun("", HARDWARE, side, exp(level + random.normal(0, noise)), settings)

    def ask():
        own, gap = (
            OwnRuns(runs, {"provider"}, [], []),
            log(runs[0].job_minutes / runs[1].job_minutes),
        )
        return inquire("slow", contrasts(runs), own, gap, [])

    runs = [run(1, slow), run(-1, fast)]
    for _ in range(rounds):
        changes = ({c.setting: c.value for c in one.changes} for one in ask().next_runs)
        runs += [run(0, slow | changed) for changed in changes]
    return {suspect.setting: suspect for suspect in ask().named("confirmed")}, len(runs) - 2
