import numpy as np
import pytest

from trainrank.models.matching import matched_effect


@pytest.mark.parametrize(("workloads", "each"), [(1, 5), (1, 8), (1, 30), (6, 5), (12, 3)])
def test_intervals_cover_though_a_workloads_matches_err_alike(workloads, each):
    random, held = np.random.default_rng(0), []
    for _ in range(300):
        shared = random.normal(0, 0.05 * (workloads > 1), workloads)
        strata = [(workload, count) for workload in range(workloads) for count in range(each)]
        other = {s: np.log(1.1) + shared[s[0]] + random.normal(0, 0.03) for s in strata}
        found = matched_effect(dict.fromkeys(strata, 0.0), other)
        held.append(found.effect_low <= 0.1 <= found.effect_high)
    assert 0.9 <= np.mean(held) < 1


def test_too_few_matches_give_nothing():
    strata = dict.fromkeys([("w", count) for count in range(4)], 0.0)
    assert matched_effect(strata, strata | {("other", 1): 1.0}) is None
