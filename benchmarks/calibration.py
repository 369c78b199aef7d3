"""How often the regressions' intervals hold a planted truth, on a publication's own design.

The accelerators, workloads and counts are the real ones; only the throughput is simulated.
"""

import sys

import numpy as np
import pandas as pd

from trainrank.answers.own_terms import published_observations
from trainrank.answers.reader import OpenHome, reading
from trainrank.models.regression.fitting import Question, fit_regressions
from trainrank.models.regression.observations import with_terms
from trainrank.models.regression.terms import AS_ASKED, BEST_SUPPORTED, Specification

TRIALS = 400
# Near the real residuals: a fifth of their variance lies between accelerators.
ACCELERATOR_NOISE, ROW_NOISE = 0.13, 0.26
CASES = [
    (BEST_SUPPORTED, None, {"peak_tflops": 0.5, "memory_bandwidth_gb_s": 0.4}),
    (BEST_SUPPORTED, "resnet", {"peak_tflops": 0.5, "memory_bandwidth_gb_s": 0.4}),
    (AS_ASKED, None, {"memory_gb": 0.3}),
]


def trial(
    rows: pd.DataFrame, one: Specification, workload: str | None, truth: dict[str, float], seed: int
) -> pd.DataFrame:
    random, accelerators = np.random.default_rng(seed), pd.factorize(rows.chip)[0]
    noise = random.normal(0, ACCELERATOR_NOISE, accelerators.max() + 1)[accelerators]
    noise += random.normal(0, ROW_NOISE, len(rows))
    planted = sum(size * np.log(rows[name]) for name, size in truth.items())
    simulated = rows.assign(throughput=np.exp(planted + noise).where(rows.throughput.notna()))
    question = Question("mlperf", workload, "throughput")
    terms = fit_regressions(simulated, [one], question)["regression_coefficients"]
    true = terms.term.map({f"log({name})": size for name, size in truth.items()}).fillna(0)
    return terms.assign(
        covered=(terms.ci_low <= true) & (true <= terms.ci_high),
        falsely_supported=(terms.verdict == "supported").where(true == 0),
    ).dropna(subset="estimate")


def main(home: str) -> None:
    with reading(OpenHome.open(home).publication) as data:
        rows = with_terms(*published_observations(data), [BEST_SUPPORTED, AS_ASKED])
    for one, workload, truth in CASES:
        terms = pd.concat(trial(rows, one, workload, truth, seed) for seed in range(TRIALS))
        rates = terms.groupby("term")[["covered", "falsely_supported"]].mean().astype(float)
        print(
            f"{one.name}, {workload or 'pooled'}: intervals cover {rates.covered.min():.1%} to"
            f" {rates.covered.max():.1%}; a term without effect is supported at most"
            f" {rates.falsely_supported.max():.1%} of {TRIALS} times"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
