"""How the search for slowdowns does on planted truth, and how long it takes.

python -m benchmarks.slowdowns [SEED [HOME]]. With `pip install ruptures`, its search stands beside
ours. With a HOME, the forecast's backtest there shows how often published runs would fall short.
"""

import importlib.util
import json
import sys
import time
from collections import defaultdict

import numpy as np
import pandas as pd

import trainrank
from tests.histories import NOISES, START, history_runs, nightly
from trainrank.models.slowdowns.model import slower_than_before
from trainrank.models.slowdowns.shortfalls import CLEAR_MARGIN

LOSS = 0.08
TEAM, TEAMS, TRIALS, SLOW_NIGHTS = 20, 100, 300, 20
HAS_RUPTURES = importlib.util.find_spec("ruptures") is not None


def found_in(speeds, **options):
    """The rows of each history's slowdowns, by its number."""
    found = defaultdict(list)
    for row in slower_than_before(history_runs(speeds, **options)):
        found[int(row["workload"])].append(row)
    return found


def night_of(moment):
    return (pd.Timestamp(moment) - START).days


def pelt_alarms(speeds):
    """Whether PELT, with the BIC's penalty and run anew each night, ever shows a drop of 4%."""
    import ruptures

    logs = np.log(np.median(speeds, axis=1))
    for end in range(8, len(logs) + 1):
        seen = logs[:end]
        noise = max(np.median(np.abs(np.diff(seen))) / 0.954, 0.005)
        search = ruptures.KernelCPD(min_size=3).fit(seen)
        parts = np.split(seen, search.predict(pen=2 * noise**2 * np.log(end))[:-1])
        if (np.diff([part.mean() for part in parts]) < -0.04).any():
            return True
    return False


def least_squares_date(speeds):
    import ruptures

    return ruptures.KernelCPD(min_size=2).fit(np.log(np.median(speeds, axis=1))).predict(1)[0]


def quiet_nights(seed):
    print(f"Sixty quiet nights, {TEAMS} teams of {TEAM} configurations")
    for name in NOISES:
        speeds = [nightly(np.ones(60), name, [seed, n]) for n in range(TEAM * TEAMS)]
        found = found_in(speeds)
        alarms = np.array([len(found[n]) for n in range(len(speeds))])
        teams = alarms.reshape(TEAMS, TEAM).sum(axis=1)
        pelt = f"; PELT {np.mean(list(map(pelt_alarms, speeds[:200]))):.0%}" if HAS_RUPTURES else ""
        print(
            f"  {name:<24}{(alarms > 0).mean():.2%} with an alarm, {(alarms > 1).sum()} with two;"
            f" {(teams > 1).sum()} teams with two{pelt}"
        )


def planted(seed, before):
    print(f"{LOSS:.0%} slower for {SLOW_NIGHTS} nights after {before}, {TRIALS} histories")
    levels = np.r_[np.ones(before), np.full(SLOW_NIGHTS, 1 - LOSS)]
    for name in NOISES:
        speeds = [nightly(levels, name, [seed, before, n]) for n in range(TRIALS)]
        found = found_in(speeds, new_driver_from=before)
        rows = [own[0] for own in found.values()]
        delays = [night_of(row["found_at"]) - before + 1 for row in rows]
        blind = [night_of(own[0]["first_slow_at"]) for own in found_in(speeds).values()]
        shares = {
            "driver alone": [row["changed_with"] == ["driver_version 550 → 560"] for row in rows],
            "dated": [night_of(row["first_slow_at"]) == before for row in rows],
            "without it": np.equal(blind, before),
            "interval": [row["speed_loss_low"] <= LOSS <= row["speed_loss_high"] for row in rows],
            "twice": [len(own) > 1 for own in found.values()],
            "over": [row["recovered_at"] is not None for row in rows],
        }
        if HAS_RUPTURES:
            shares["ruptures"] = [least_squares_date(speeds[n]) == before for n in found]
        print(
            f"  {name:<24}found {len(rows) / TRIALS:.0%}, on night {np.median(delays):.0f}"
            f" (90%: {np.quantile(delays, 0.9):.0f}); "
            + ", ".join(f"{label} {np.mean(share):.0%}" for label, share in shares.items())
        )


def shapes(seed):
    print(f"Histories of several levels at 2% noise, {TRIALS} each, that are told rightly")
    cases = {
        "slow, then back": ([1, 0.92, 1], [True]),
        "faster, then slower": ([1, 1.1, 1.01], [False]),
        "two steps": ([1, 0.92, 0.85], [False, False]),
    }
    for name, (levels, are_over) in cases.items():
        speeds = [nightly(np.repeat(levels, 15), "2%", [seed, n]) for n in range(TRIALS)]
        told = [
            [row["recovered_at"] is not None for row in own] for own in found_in(speeds).values()
        ]
        print(f"  {name:<24}{told.count(are_over) / TRIALS:.0%}")


def timings(seed):
    print("CPU time, with a slowdown in every tenth configuration")
    for configurations, nights in ((1, 10**4), (1, 10**5), (1000, 100), (10**4, 100), (10**5, 10)):
        step = np.repeat([1, 1 - LOSS], nights // 2)
        levels = [np.ones(nights) if n % 10 else step for n in range(configurations)]
        runs = history_runs([nightly(own, "2%", [seed, n]) for n, own in enumerate(levels)])
        started = time.process_time()
        count = len(list(slower_than_before(runs)))
        seconds = time.process_time() - started
        print(f"  {configurations:,} × {nights:,} nights: {seconds:.1f} s, {count:,} found")


def backtest(home):
    query = f"""
        select
            publisher, count(*) as runs, count_if(actual < predicted_low) as below_interval,
            count_if(actual < {CLEAR_MARGIN} * predicted_low) as flagged
        from model_backtest_predictions where not is_anchored group by all
        order by flagged desc, publisher
    """
    print("Published runs, each against a fit without its organisation")
    for row in trainrank.open(home).query(query).rows:
        print(f"  {json.dumps(row)}")


if __name__ == "__main__":
    chosen = int(sys.argv[1]) if sys.argv[1:] else 2026
    quiet_nights(chosen)
    planted(chosen, before=30)
    planted(chosen, before=7)
    shapes(chosen)
    timings(chosen)
    for given in sys.argv[2:]:
        backtest(given)
