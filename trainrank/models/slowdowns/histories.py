"""Sorts dated runs into histories: those of one configuration, in order, on one scale of speed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trainrank.arrays import Codes, Floats

# From the best to the least. The last two are times, and a run's time depends on its length.
MEASURES = ("tokens_per_second", "samples_per_second", "step_time_s", "minutes")
_TIMES = MEASURES[2:]
# Runs that start within this of each other share their luck, and count once.
_NIGHT = np.timedelta64(12, "h")
# Runs that leave a setting unknown are taken to have the value that this share of the others state.
_USUAL_SHARE = 0.75
# One measure stands in for another if their ratio varies by less than this, in logs.
_STEADY_RATIO = 0.02


@dataclass(frozen=True)
class History:
    """One configuration's runs by their start. `rows` are their places in the table."""

    rows: Codes
    started_at: NDArray[np.datetime64]
    log_speeds: Floats
    measure: str

    @cached_property
    def night_starts(self) -> Codes:
        """The place of each night's first run, and after those the number of runs."""
        following = np.searchsorted(self.started_at, self.started_at + _NIGHT).tolist()
        starts = [0]
        while starts[-1] < len(following):
            starts.append(following[starts[-1]])
        return np.array(starts)

    @cached_property
    def night_of_run(self) -> Codes:
        return np.repeat(np.arange(len(self.night_starts) - 1), np.diff(self.night_starts))

    @cached_property
    def nights(self) -> Floats:
        """Each night's median log speed."""
        ordered = self.log_speeds[np.lexsort((self.log_speeds, self.night_of_run))]
        twice_middle = self.night_starts[:-1] + self.night_starts[1:] - 1
        medians: Floats = (ordered[twice_middle // 2] + ordered[(twice_middle + 1) // 2]) / 2
        return medians


def histories(runs: pd.DataFrame, least_runs: int) -> Iterator[History]:
    """The histories in the rows of history_runs, which are in the order of their start."""
    speeds = _on_one_scale(runs, _configurations(runs))
    started_at, log_speeds = runs.started_at.to_numpy(), speeds.log_speed.to_numpy()
    measures = speeds.measure.to_numpy(int)
    for found in speeds.groupby(["configuration", "measure", "work"]).indices.values():
        if len(rows := np.asarray(found)) >= least_runs:
            yield History(rows, started_at[rows], log_speeds[rows], MEASURES[measures[rows[0]]])


def _configurations(runs: pd.DataFrame) -> Codes:
    """A number for each run's configuration. A setting that is unknown parts no runs if it can."""
    kinds = runs.groupby(["family", "settings"], sort=False)
    sizes = kinds.size()
    settings = pd.DataFrame(map(json.loads, sizes.index.get_level_values("settings")))
    counts, groups = np.asarray(sizes), pd.factorize(sizes.index.get_level_values("family"))[0]
    columns = [pd.factorize(settings[name])[0] for name in sorted(settings.columns)]
    # First by what all state, so that an unknown value is guessed only from runs that are alike.
    for values in columns:
        is_stated_by_all = np.bincount(groups, values < 0) == 0
        groups = _split(groups, np.where(is_stated_by_all[groups], values, -1))
    for values in columns:
        groups = _split(groups, np.where(values < 0, _usual(groups, values, counts), values))
    return groups[kinds.ngroup().to_numpy()]


def _split(groups: Codes, values: Codes) -> Codes:
    return np.asarray(pd.factorize(groups * (values.max() + 2) + values + 1)[0])


def _usual(groups: Codes, values: Codes, counts: Codes) -> Codes:
    """For each row, the value that most runs of its group state, or else -1."""
    stated, alike = counts * (values >= 0), _split(groups, values)
    is_usual = (
        np.bincount(alike, stated)[alike] >= _USUAL_SHARE * np.bincount(groups, stated)[groups]
    )
    usual = np.full(groups.max() + 1, -1)
    usual[groups[is_usual]] = values[is_usual]
    return usual[groups]


def _on_one_scale(runs: pd.DataFrame, configurations: Codes) -> pd.DataFrame:
    """Each run's log speed by its best measure, or by a better one that its neighbours have too."""
    speeds = pd.DataFrame(
        {"configuration": configurations, "log_speed": np.nan, "measure": np.nan, "work": -1}
    )
    for number, name in enumerate(MEASURES):
        own = pd.Series(np.log(runs[name].to_numpy(float)) * (-1 if name in _TIMES else 1))
        is_wanted = speeds.log_speed.isna() & own.notna()
        if not is_wanted.any():
            continue
        work = pd.factorize(runs.work)[0] if name == "minutes" else np.full(len(runs), -1)
        both = speeds.assign(ratio=speeds.log_speed - own, work=work)
        alike = both.assign(measure=both.measure.where(own.notna())).groupby(
            ["configuration", "work"]
        )
        is_steady = alike.ratio.transform("std") < _STEADY_RATIO
        converted = own + alike.ratio.transform("median").where(is_steady, 0)
        speeds.loc[is_wanted, "log_speed"] = converted
        speeds.loc[is_wanted, "measure"] = alike.measure.transform("min").where(is_steady, number)
        speeds.loc[is_wanted, "work"] = pd.Series(work).mask(is_steady, -1)
    return speeds


def as_measured(log_speed: float, measure: str) -> float:
    """A log speed as the rate or the time that it was made from."""
    return float(np.exp(-log_speed if measure in _TIMES else log_speed))
