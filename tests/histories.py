"""Made-up nightly runs with known levels and noise."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

START = pd.Timestamp("2025-03-01 01:00")
# Each gives the log noise of so many nights, with a column for each run of a night.
NOISES = {
    "none": lambda _, nights: np.zeros((nights, 1)),
    "1%": lambda rng, nights: rng.normal(0, 0.01, (nights, 1)),
    "2%": lambda rng, nights: rng.normal(0, 0.02, (nights, 1)),
    "3%": lambda rng, nights: rng.normal(0, 0.03, (nights, 1)),
    "heavy tails": lambda rng, nights: 0.015 * rng.standard_t(3, (nights, 1)),
    "very slow runs": lambda rng, nights: (
        rng.normal(0, 0.02, (nights, 1))
        - (rng.random((nights, 1)) < 0.03) * rng.uniform(0.1, 0.7, (nights, 1))
    ),
    "five runs a night": lambda rng, nights: (
        rng.normal(0, 0.02, (nights, 1)) + rng.normal(0, 0.005, (nights, 5))
    ),
    "rounded to 5%": lambda rng, nights: 0.05 * np.round(rng.normal(0, 0.4, (nights, 1))),
    "nights that linger": lambda rng, nights: lfilter(
        [1], [1, -0.5], rng.normal(0, 0.0173, (nights, 1)), axis=0
    ),
}


def nightly(levels, noise, seed):
    """Speeds around 1,000 times each night's level, with a row for each night."""
    errors = NOISES[noise](np.random.default_rng(seed), len(levels))
    return 1000 * np.asarray(levels)[:, None] * np.exp(errors)


def history_runs(histories, new_driver_from=None):
    """Rows as sql/features/history_runs.sql gives them. A history's number is its workload."""
    places = np.hstack([np.indices(speeds.shape).reshape(2, -1) for speeds in histories])
    numbers = np.repeat(np.arange(len(histories)), [speeds.size for speeds in histories])
    is_new = places[0] >= (np.inf if new_driver_from is None else new_driver_from)
    return pd.DataFrame(
        {
            "run_id": [f"run-{n}" for n in range(len(numbers))],
            **dict.fromkeys(["workload", "family"], numbers.astype(str)),
            **dict.fromkeys(["result_id", "accelerator", "site", "work"], ""),
            **dict.fromkeys(["samples_per_second", "step_time_s", "minutes"], np.nan),
            "accelerator_count": 8,
            "started_at": START + (24 * places[0] + places[1]) * np.timedelta64(1, "h"),
            "tokens_per_second": np.concatenate([speeds.ravel() for speeds in histories]),
            "settings": "{}",
            "facts": np.where(is_new, '{"driver_version": "560"}', '{"driver_version": "550"}'),
            "other": [f'{{"seed": "{n}"}}' for n in range(len(numbers))],
        }
    )


def nightly_csv(nights=24, slow_from=18):
    """A file of runs that lose 8% with a new driver. Their seed and commit differ every night."""
    levels = np.where(np.arange(nights) < slow_from, 80, 80 * 0.92)
    lines = ["run_id,started_at,workload,gpu,gpus,tokens/s,driver_version,seed,commit"]
    for night, (speed,) in enumerate(nightly(levels, "1%", 2)):
        driver = "550.54.15" if night < slow_from else "560.35.03"
        start = START + pd.Timedelta(days=night)
        lines.append(f"n{night},{start},nightly,L40S,8,{speed:.0f},{driver},{night},c{night}")
    return "\n".join(lines) + "\n"
