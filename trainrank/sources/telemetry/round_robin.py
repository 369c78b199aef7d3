"""Assigns lines to GPUs in a log that has no GPU column and lists them in a fixed order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trainrank.arrays import Codes, Floats
from trainrank.errors import BadFileError

_MOST_GPUS = 16
_LEAST_ROUNDS = 3
_REGULAR = 0.8


@dataclass
class RoundRobin:
    """The cycle in which a log lists its GPUs; `pause_s` is the wait that ends a round, if any."""

    gpu_count: int
    pause_s: float | None
    _last_time: float = -np.inf
    _next_place: int = 0

    def assign(self, rows: int, seconds: Floats | None) -> NDArray[np.int64]:
        """Each row's GPU. A pause restarts the count, so a lost line shifts no later round."""
        places = np.arange(rows)
        starts = np.full(rows, -self._next_place)
        if self.pause_s is not None and seconds is not None:
            times = np.concatenate([[self._last_time], seconds])
            known = np.maximum.accumulate(np.where(np.isnan(times), 0, np.arange(rows + 1)))
            is_first = np.abs(np.diff(times[known])) > self.pause_s
            starts = np.maximum.accumulate(np.where(is_first, places, starts))
            self._last_time = times[known[-1]]
            self._check_rounds(np.diff(np.flatnonzero(is_first)))
        positions: NDArray[np.int64] = places - starts
        self._next_place = int(positions[-1]) + 1
        return positions % self.gpu_count

    def _check_rounds(self, sizes: Codes) -> None:
        odd = np.flatnonzero(sizes != self.gpu_count)
        lasting = odd[_LEAST_ROUNDS:][odd[_LEAST_ROUNDS:] - odd[:-_LEAST_ROUNDS] == _LEAST_ROUNDS]
        if len(lasting):
            raise BadFileError(
                f"has {self.gpu_count} lines at some moments and {sizes[lasting[0]]} at others, and"
                " no column to tell which GPU is missing; log index or uuid too"
            )


def find_round_robin(
    numbers: dict[str, Floats], seconds: Floats | None, stated: int | None
) -> RoundRobin:
    counts = numbers.get("gpu_count", np.zeros(0))
    stated = stated or int(np.nanmax(counts, initial=0))
    by_pattern, (by_time, pause_s) = _period(numbers), _rounds(seconds)
    # Whole seconds also bunch the samples of a single GPU that is read faster than that.
    is_precise = seconds is not None and bool(np.nansum(seconds % 1))
    count = stated or (by_time if by_time > 1 and (is_precise or by_pattern > 1) else by_pattern)
    return RoundRobin(count, pause_s if by_time == count > 1 else None)


def _rounds(seconds: Floats | None) -> tuple[int, float | None]:
    if seconds is None or np.isfinite(seconds).sum() < 2 * _LEAST_ROUNDS:
        return 1, None
    steps = np.abs(np.diff(seconds[np.isfinite(seconds)]))
    pause_s = float(np.quantile(steps, 1 - 0.5 / _MOST_GPUS, method="lower")) / 3
    sizes = np.diff(np.flatnonzero(steps > pause_s), prepend=-1)
    frequency = np.bincount(sizes, minlength=1)
    # Two sizes are regular too: that is a GPU that dropped out, which must not go unseen.
    usual = np.sort(frequency[2:])[-2:].sum()
    is_regular = len(sizes) >= _LEAST_ROUNDS - 1 and usual >= _REGULAR * len(sizes)
    return (int(frequency.argmax()), pause_s) if is_regular else (1, None)


def _period(numbers: dict[str, Floats]) -> int:
    """The GPU count by temperature, which is nearer to a GPU's last one than to its neighbour's."""
    temperatures = numbers.get("temp_c", np.zeros(0))[:10_000]
    lags = range(1, min(_MOST_GPUS, int(np.isfinite(temperatures).sum()) // _LEAST_ROUNDS) + 1)
    steps = [np.abs(temperatures[lag:] - temperatures[:-lag]) for lag in lags]
    means = [np.nansum(step) / max(np.isfinite(step).sum(), 1) for step in steps]
    if not means or min(means) >= means[0] / 2:
        return 1
    # Every multiple of the period does as well, so the first is taken.
    return next(lag for lag in lags if means[lag - 1] <= min(means) + (means[0] - min(means)) / 5)
