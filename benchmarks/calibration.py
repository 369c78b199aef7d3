"""How often the regressions' intervals hold a planted truth, on a publication's own design.

The accelerators, workloads and counts are the real ones; only the throughput is simulated.

python -m benchmarks.calibration HOME
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trainrank.answers.own_terms import published_observations
from trainrank.answers.reader import OpenHome, reading
from trainrank.models.regression.fitting import Question, fit_regressions
from trainrank.models.regression.observations import with_terms
from trainrank.models.regression.terms import AS_ASKED, BEST_SUPPORTED, Specification, parse_terms

TRIALS = 400
# Near the real residuals, outliers included: a fifth of their variance lies between accelerators.
ACCELERATOR_NOISE, ROW_NOISE = 0.13, 0.26
COMPUTE = {"peak_tflops": 0.5}
COMPUTE_AND_BANDWIDTH = COMPUTE | {"memory_bandwidth_gb_s": 0.4}
MEMORY_AND_LINK = parse_terms(["memory_gb,link_gb_s"])


@dataclass(frozen=True)
class Case:
    """A model, its planted elasticities, and the share of rows made 3 to 50 times slower."""

    specification: Specification
    truth: dict[str, float]
    workload: str | None = None
    outlier_share: float = 0


CASES = {
    "best_supported, pooled": Case(BEST_SUPPORTED, COMPUTE_AND_BANDWIDTH),
    "best_supported, resnet": Case(BEST_SUPPORTED, COMPUTE_AND_BANDWIDTH, "resnet"),
    "best_supported, pooled, 1% outliers": Case(BEST_SUPPORTED, COMPUTE_AND_BANDWIDTH, None, 0.01),
    "as_asked, pooled": Case(AS_ASKED, {"memory_gb": 0.3}),
    # These leave out what matters, so their intervals cannot hold: only the verdicts count.
    "memory and link, where compute matters": Case(MEMORY_AND_LINK, COMPUTE),
    "memory and link, where memory bandwidth does too": Case(
        MEMORY_AND_LINK, COMPUTE_AND_BANDWIDTH
    ),
}


def trial(rows: pd.DataFrame, case: Case, seed: int) -> pd.DataFrame:
    random, accelerators = np.random.default_rng(seed), pd.factorize(rows.chip)[0]
    noise = random.normal(0, ACCELERATOR_NOISE, accelerators.max() + 1)[accelerators]
    noise += random.normal(0, ROW_NOISE, len(rows))
    is_outlier = random.random(len(rows)) < case.outlier_share
    noise -= is_outlier * random.uniform(np.log(3), np.log(50), len(rows))
    planted = sum(size * np.log(rows[name]) for name, size in case.truth.items())
    simulated = rows.assign(throughput=np.exp(planted + noise).where(rows.throughput.notna()))
    question = Question("mlperf", case.workload, "throughput")
    terms = fit_regressions(simulated, [case.specification], question)["regression_coefficients"]
    true = terms.term.map({f"log({name})": size for name, size in case.truth.items()}).fillna(0)
    return terms.assign(
        covered=(terms.ci_low <= true) & (true <= terms.ci_high),
        falsely_supported=(terms.verdict == "supported").where(true == 0),
    ).dropna(subset="estimate")


def main(home: str) -> None:
    with reading(OpenHome.open(home).publication) as data:
        rows = with_terms(*published_observations(data), [BEST_SUPPORTED, AS_ASKED])
    for name, case in CASES.items():
        terms = pd.concat(trial(rows, case, seed) for seed in range(TRIALS))
        rates = terms.groupby("term")[["covered", "falsely_supported"]].mean().astype(float)
        print(
            f"{name}: intervals cover {rates.covered.min():.1%} to"
            f" {rates.covered.max():.1%}; a term without effect is supported at most"
            f" {rates.falsely_supported.max():.1%} of {TRIALS} times"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
