"""Joins the series of a long log, which has a row per metric, into one GPU's samples."""

import numpy as np

from trainrank.arrays import Floats
from trainrank.sources.telemetry.gpu_statistics import Samples, usual_step

# One metric's times, oldest first, and its values.
Series = tuple[Floats, Floats]

# How far apart the metrics of a log with a single sample may be.
_ONE_SCRAPE_S = 10.0


def join_series(by_field: dict[str, list[Series]]) -> Samples:
    """One GPU's samples, from the series of each field, of which the best comes first.

    Stores stamp the metrics of one scrape apart, so a reading joins the nearest sample within half
    an interval. Power keeps its own times where it can, since the energy rests on them.
    """
    series = {name: _combined(parts) for name, parts in by_field.items()}
    first, *others = sorted(series, key=lambda n: (-len(series[n][0]), n != "power_w", n))
    samples = {"seconds": series[first][0], first: series[first][1]}
    for name in others:
        samples = _with_series(samples, name, series[name])
    return samples


def _combined(parts: list[Series]) -> Series:
    """One value per time. A second name counts where the first is silent, as after an upgrade."""
    times, readings = parts[0]
    for more_times, more in parts[1:]:
        is_outside = (more_times < times.min()) | (more_times > times.max())
        times = np.concatenate([times, more_times[is_outside]])
        readings = np.concatenate([readings, more[is_outside]])
    # Each MIG instance, and each pod that shares a GPU, repeats that GPU's reading.
    distinct, places = np.unique(times, return_inverse=True)
    return distinct, np.bincount(places, readings) / np.bincount(places)


def _with_series(samples: Samples, name: str, series: Series) -> Samples:
    (times, readings), seconds = series, samples["seconds"]
    nearest = np.searchsorted((seconds[1:] + seconds[:-1]) / 2, times)
    distance = np.abs(seconds[nearest] - times)
    is_near = distance <= (usual_step(np.diff(seconds)) / 2 or _ONE_SCRAPE_S)
    # A sample takes one reading of a field: the nearest. The others become samples of their own.
    order = np.lexsort((distance, nearest))
    is_near[order[1:][np.diff(nearest[order]) == 0]] = False
    column = np.full(len(seconds), np.nan)
    column[nearest[is_near]] = readings[is_near]
    alone = {"seconds": times[~is_near], name: readings[~is_near]}
    joined = concatenate([samples | {name: column}, alone])
    order = np.argsort(joined["seconds"], kind="stable")
    return {field: values[order] for field, values in joined.items()}


def concatenate(parts: list[Samples]) -> Samples:
    """Samples one after another, with NaN where a part lacks a field."""
    names = dict.fromkeys(name for part in parts for name in part)
    sizes = [len(next(iter(part.values()))) for part in parts]
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.full(size, np.nan)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for name in names
    }
