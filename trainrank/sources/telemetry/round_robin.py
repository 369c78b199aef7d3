"""Assigns lines to GPUs in a log that has no GPU column and lists them in a fixed order."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trainrank.arrays import Codes, Floats
from trainrank.errors import BadFileError

_MOST_GPUS = 16
_LEAST_ROUNDS = 3
_REGULAR = 0.8
_MOST_STALLS = 4


@dataclass
class RoundRobin:
    """The cycle in which a log lists its GPUs; `pause_s` is the wait that ends a round, if any."""

    gpu_count: int
    pause_s: float | None
    _last_time: float = -np.inf
    _next_place: int = 0

    def assign(self, rows: int, seconds: Floats | None) -> NDArray[np.int64]:
        """Each row's GPU. The count restarts after a lost line, so that no later round shifts."""
        places = np.arange(rows)
        starts = np.full(rows, -self._next_place)
        if self.pause_s is not None and seconds is not None:
            times = np.concatenate([[self._last_time], seconds])
            known = np.maximum.accumulate(np.where(np.isnan(times), 0, np.arange(rows + 1)))
            pauses = np.flatnonzero(np.abs(np.diff(times[known])) > self.pause_s)
            self._last_time = times[known[-1]]
            self._check_rounds(np.diff(pauses), np.abs(np.diff(seconds[pauses])))
            restarts = self._restarts(pauses)
            starts[restarts] = restarts
            starts = np.maximum.accumulate(starts)
        positions: NDArray[np.int64] = places - starts
        self._next_place = int(positions[-1]) + 1
        return positions % self.gpu_count

    def _restarts(self, pauses: Codes) -> list[int]:
        """The rows that begin a round although the round before them is short of lines.

        A pause within a round is a stall of nvidia-smi if the count soon comes out right again.
        """
        phases = ((pauses + self._next_place) % self.gpu_count).tolist()
        restarts, expected = [], 0
        for turn, phase in enumerate(phases):
            if phase != expected:
                following = phases[turn + 1 : turn + 1 + _MOST_STALLS]
                if expected not in following and len(following) > 1:
                    restarts.append(int(pauses[turn]))
                    expected = phase
        return restarts

    def _check_rounds(self, sizes: Codes, lengths_s: Floats) -> None:
        """Refuses rounds that stay short, which shows that a GPU has dropped out."""
        is_whole = sizes == self.gpu_count
        if is_whole.all() or len(sizes) <= _LEAST_ROUNDS:
            return
        interval = np.median(lengths_s[is_whole] if is_whole.any() else lengths_s)
        size, length_s = (sliding_window_view(a, _LEAST_ROUNDS + 1) for a in (sizes, lengths_s))
        is_lasting = (size[:, 0] != self.gpu_count) & (np.ptp(size, axis=1) == 0)
        # Stalls may cut rounds into equal parts too, but those do not come at a steady interval.
        is_steady = length_s.min(axis=1) >= _REGULAR * np.maximum(length_s.max(axis=1), interval)
        lasting = size[is_lasting & (is_steady | (self.gpu_count % size[:, 0] > 0)), 0]
        if len(lasting):
            raise BadFileError(
                f"has {self.gpu_count} lines at some moments and {lasting[0]} at others, and"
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
    is_by_time = by_time > 1 and (is_precise or (by_pattern > 1 and by_time <= _MOST_GPUS))
    count = stated or (by_time if is_by_time else by_pattern)
    return RoundRobin(count, pause_s if by_time == count > 1 else None)


def _rounds(seconds: Floats | None) -> tuple[int, float | None]:
    if seconds is None or np.isfinite(seconds).sum() < 2 * _LEAST_ROUNDS:
        return 1, None
    steps = np.abs(np.diff(seconds[np.isfinite(seconds)]))
    # The longest waits are those between rounds, unless many stalls are longer still.
    for share in (1 - 0.5 / _MOST_GPUS, 0.9, 0.8, 0.6):
        pause_s = float(np.quantile(steps, share, method="lower")) / 3
        sizes = np.diff(np.flatnonzero(steps > pause_s), prepend=-1)
        if (size := _usual_size(sizes)) > 1:
            return size, pause_s
    return 1, None


def _usual_size(sizes: Codes) -> int:
    """The number of lines that most rounds have; 1 if they are not regular."""
    if len(sizes) < _LEAST_ROUNDS - 1:
        return 1
    frequency = np.bincount(sizes)
    lines = frequency * np.arange(len(frequency))
    # Stalls cut rounds into parts, which are many but hold few of the lines.
    size = int(lines.argmax())
    if lines[size] >= lines.sum() / 2 and frequency[size] >= _LEAST_ROUNDS and size <= _MOST_GPUS:
        return size
    # Two sizes are regular too: that is a GPU that dropped out, which must not go unseen.
    is_regular = np.sort(frequency[2:])[-2:].sum() >= _REGULAR * len(sizes)
    return int(frequency.argmax()) if is_regular else 1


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
