"""Reads a run's series of metrics, as TensorBoard, MLflow and W&B hold them, into its fields."""

import re
from collections.abc import Iterable, Mapping, Sequence
from heapq import merge
from math import isfinite

from trainrank.parsing.privacy import is_private
from trainrank.parsing.sheet import EXACT
from trainrank.sources.logs.cells import measured_fields
from trainrank.sources.logs.events import (
    RATE_OF_ONE,
    Facts,
    Setup,
    Start,
    Step,
    is_set,
    is_step_number,
    whole,
    without_unknowns,
)
from trainrank.sources.logs.history import History, LoggedRun
from trainrank.sources.logs.model_shape import named_model
from trainrank.sources.logs.series_names import (
    BATCH,
    LOSS,
    MARK,
    RATES,
    SAMPLES,
    SECONDS,
    STEP,
    Producer,
    plain,
    producer_of,
    settings_by_heading,
)
from trainrank.sources.logs.stamps import Stamp, is_plausible

# A step, its time in seconds from 1970, and a value; a tracker's Point is one.
LoggedValue = tuple[float, float | None, float]

_OF_A_STEP = {SECONDS, LOSS, BATCH, STEP, SAMPLES, MARK, *RATES}
_NOT_OF_TRAINING = re.compile(r"(?:^|[./])(?:val|valid|validation|eval|test)(?:_ds)?[./]")
_MOST_SETTINGS, _LONGEST_SETTING = 10_000, 200


def wanted_series(names: Iterable[str]) -> list[str]:
    """Those of a run's metrics whose histories `fields_of_series` can use; none if none tell."""
    names = list(names)
    producer = producer_of(names)
    return [name for name in names if producer and plain(name) in producer.roles]


def fields_of_series(
    series: Mapping[str, Sequence[LoggedValue]], settings: Mapping[str, object]
) -> Setup:
    """A run's steady speed, pace, loss, layout and model, by field; empty if it tells no speed.

    Each series is in the order of its steps. `settings` are flat, under any prefix.
    """
    producer = producer_of(series)
    if producer is None:
        return {}
    reader = SeriesReader(producer, series, started=None)
    reader.add_settings(settings)
    named = [[(*point, name) for point in _numbered(series[name])] for name in reader.roles]
    for step, time_s, value, name in merge(*named, key=lambda point: point[0]):
        reader.add(name, step, time_s, value)
    run = reader.close()[-1]
    return measured_fields(run) if run.steady else {}


def settings_of_series(last: Mapping[str, float], settings: Mapping[str, object]) -> Setup:
    """A known framework's layout and model, from its settings and the last value of each series."""
    producer = producer_of(last)
    if producer is None or not producer.marks:
        return {}
    reader = SeriesReader(producer, last, started=None)
    reader.add_settings(settings)
    for name in (name for name, role in reader.roles.items() if role not in _OF_A_STEP):
        reader.add(name, 0, None, last[name])
    return without_unknowns(named_model(reader.describe()))


def _numbered(points: Sequence[LoggedValue]) -> Sequence[LoggedValue]:
    """MLflow puts every value at step 0 unless it is given one. Such values are only in order."""
    if len(points) < 2 or points[0][0] != points[-1][0]:
        return points
    return [(place, None, value) for place, (_, _, value) in enumerate(points)]


class SeriesReader:
    """Takes a run's values one by one, those of one step together, and gives its runs."""

    def __init__(self, producer: Producer, names: Iterable[str], started: float | None) -> None:
        self._producer = producer
        keys = {name: plain(name) for name in names}
        self.roles = {n: producer.roles[key] for n, key in keys.items() if key in producer.roles}
        self._scales = {name: producer.scales.get(keys[name], 1) for name in self.roles}
        # Only steps with a speed count, or else those with a loss, which the clock then times.
        self._timing = {SECONDS, *RATES} & set(self.roles.values()) or {LOSS}
        self._facts: Facts = {}
        self._history = History(lambda _: self.describe())
        self._history.add(Start(), Stamp(started) if started else None, "", lambda: 1)
        self._step: float | None = None
        self._time_s: float | None = None
        self._values: dict[str, float] = {}
        self._loss: float | None = None
        self._batch: int | None = None

    def add_settings(self, settings: Mapping[str, object]) -> None:
        for path, value in settings.items():
            name, text = re.split(r"[./]", path)[-1], str(value).removeprefix(EXACT)
            is_wanted = not (is_private(path) or _NOT_OF_TRAINING.search(path))
            is_small = len(text) <= _LONGEST_SETTING and len(self._facts) < _MOST_SETTINGS
            if is_wanted and is_small and is_set(text):
                self._facts.setdefault(name, text)

    def add(self, name: str, step: float, time_s: float | None, value: float) -> None:
        role = self.roles[name]
        if role not in _OF_A_STEP:
            self._facts[role] = str(value if isfinite(value) else 0)
            return
        if step != self._step:
            self._end_step()
        self._step, self._values[role] = step, value * self._scales[name]
        if role in self._timing:
            self._time_s = time_s

    def close(self) -> list[LoggedRun]:
        self._end_step()
        runs = self._history.close()
        runs[-1].loss = self._loss
        return runs

    def describe(self) -> Setup:
        named = settings_by_heading(self._facts)
        own = without_unknowns(self._producer.describe(self._facts))
        return {k: named[k] for k in ("accelerator", "accelerator_count") if k in named} | own

    def _end_step(self) -> None:
        values, self._values = self._values, {}
        self._loss = values.get(LOSS, self._loss)
        self._batch = whole(values.get(BATCH)) or self._batch
        # W&B's own step counts the calls that logged, and not the optimizer's steps.
        number = values.get(STEP, self._step or 0)
        if self._timing.isdisjoint(values) or not is_step_number(number):
            return
        rate = next((name for name in RATES if name in values), RATE_OF_ONE)
        step = Step(
            int(number),
            values.get(SECONDS),
            self._loss,
            self._batch,
            values.get(rate),
            rate,
            # A series holds 32-bit floats, which round any larger count.
            whole(values.get(SAMPLES)) if values.get(SAMPLES, 0) < 2**24 else None,
            self._producer.warm_up,
            counts_steps=self._producer.counts_steps,
        )
        stamp = Stamp(self._time_s) if self._time_s and is_plausible(self._time_s) else None
        self._history.add(step, stamp, "", lambda: 1)
