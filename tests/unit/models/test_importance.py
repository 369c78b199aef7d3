import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.inspection import permutation_importance

from tests.modelled import comparable
from trainrank.models.ranking.importance import fit_model
from trainrank.models.ranking.model import IMPORTANCE


def feature_importance(results):
    return IMPORTANCE.run(results)["feature_importance"]


def planted(seed, size=200):
    """Count and compute matter. Bandwidth only follows compute; the host's cores are useless."""
    random = np.random.default_rng(seed)
    kind, count = random.integers(10, size=size), 2 ** random.integers(1, 9, size)
    minutes = 1e4 / count**0.8 / 1.25**kind * random.lognormal(0, 0.05, size)
    return comparable(
        accelerator=kind.astype(str),
        accelerator_count=count,
        peak_tflops=1.25**kind,
        memory_bandwidth_gb_s=kind + random.normal(10, 0.5, size),
        host_processor_cores=random.integers(8, 128, size),
        minutes=minutes,
        samples_per_second=1 / minutes,
    )


@pytest.mark.parametrize("seed", range(3))
def test_planted_variables_are_found_and_a_useless_one_is_not(seed):
    found = feature_importance(planted(seed)).set_index(["outcome", "variables"])
    count, useless = "accelerator_count", "host_processor_cores"
    traits = "peak_tflops, memory_bandwidth_gb_s"
    assert set(found.loc["time"].index) == {count, traits, useless}
    assert found.share["time"].idxmax() == count
    assert found.share["efficiency"].idxmax() == traits
    assert (found.importance_low.drop(index=useless, level=1) > 0).all()
    assert found.share.xs(useless, level=1).max() < 0.005
    # Shuffling a term of variance v adds 2v to the squared error.
    variance = (0.8 * np.log(2)) ** 2 * np.var(np.arange(8))
    assert found.importance["time", count] == pytest.approx(2 * variance, rel=0.2)


class Fitted(RegressorMixin, BaseEstimator):
    def fit(self, values, effort):
        self.model_ = fit_model(values, effort)
        return self

    def predict(self, values):
        return self.model_(values)


def test_it_agrees_with_scikit_learn_on_fresh_data():
    def arrays(rows):
        values = np.column_stack([np.log(rows.accelerator_count), rows.peak_tflops])
        return values, np.log(rows.job_accelerator_minutes.to_numpy())

    rows = planted(0, 600).assign(memory_bandwidth_gb_s=np.nan, host_processor_cores=np.nan)
    model, fresh = Fitted().fit(*arrays(rows)), arrays(planted(1, 600))
    theirs = permutation_importance(model, *fresh, scoring="neg_mean_squared_error", random_state=0)
    ours = feature_importance(rows).query("outcome == 'efficiency'").sort_values("variables")
    assert list(ours.importance) == pytest.approx(theirs.importances_mean, rel=0.2)


def test_a_model_that_only_remembers_configurations_gets_no_credit():
    random = np.random.default_rng(0)
    kind = np.repeat(np.arange(30), 10)
    rows = comparable(
        accelerator=kind.astype(str),
        accelerator_count=8,
        peak_tflops=kind + 1,
        minutes=random.lognormal(3, 1, 30)[kind],
    )
    assert feature_importance(rows).held_out_r_squared.max() < 0.2


@pytest.mark.parametrize(
    ("counts", "reason"), [([8], "has 1"), ([8] * 30, "has 1"), (range(1, 13), "equally fast")]
)
def test_too_little_to_tell_says_so(counts, reason):
    found = feature_importance(comparable(accelerator_count=list(counts), minutes=5))
    assert (found.reason.str.contains(reason).all(), found.share.count()) == (True, 0)
