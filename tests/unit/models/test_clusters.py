import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.modelled import comparable
from trainrank.models.ranking.clusters import find_clusters, rank_clusters
from trainrank.schemas.rankings import CLUSTERS, RANKED_CLUSTERS
from trainrank.validation import conform


def clustered(rows, wanted):
    found = find_clusters(rows, wanted)
    conform(CLUSTERS, found.profiles)
    return found


def planted(centres, each=20):
    """Each centre has a generation, a count and a time."""
    random = np.random.default_rng(0)
    names, counts, minutes = (np.repeat(values, each) for values in zip(*centres, strict=True))
    noise = random.lognormal(0, 0.05, len(names))
    return comparable(architecture=names, accelerator_count=counts, minutes=minutes * noise)


THREE = [("New", 8, 10), ("Old", 8, 90), ("New", 2048, 0.3)]


@pytest.mark.parametrize(
    ("centres", "wanted"), [(THREE, "auto"), ([*THREE, ("Old", 128, 12), ("New", 64, 1.5)], 5)]
)
def test_planted_clusters_are_recovered_named_and_stable(centres, wanted):
    rows = planted(centres)
    found = clustered(rows, wanted)
    truth = np.repeat(range(len(centres)), 20)
    assert adjusted_rand_score(truth, rows.result_id.map(found.names)) == 1
    assert set(found.profiles.cluster) == {f"{n:,} × {name}" for name, n, _ in centres}
    assert found.profiles.stability.min() > 0.95


def test_clusters_cut_out_of_noise_are_unstable_and_still_named_apart():
    random = np.random.default_rng(0)
    rows = comparable(
        accelerator_count=random.lognormal(6, 1, 80).astype(int), minutes=random.lognormal(3, 1, 80)
    )
    assert clustered(rows, 5).profiles.stability.mean() < 0.75
    assert clustered(planted(THREE[:1], 40), 5).profiles.cluster.nunique() == 5


def test_the_order_of_the_rows_does_not_matter():
    rows = planted(THREE)
    assert clustered(rows, 5).names == clustered(rows.sample(frac=1), 5).names


@pytest.mark.parametrize(
    ("minutes", "count"), [([1], 1), ([1, 2], 1), ([3] * 50, 1), (range(1, 10), 2)]
)
def test_few_distinct_rows_make_fewer_clusters_and_say_so(minutes, count):
    profiles = clustered(comparable(accelerator_count=8, minutes=list(minutes)), 5).profiles
    assert (len(profiles), profiles.result_count.sum()) == (count, len(minutes))
    assert profiles.reason.notna().all()


def test_a_clusters_interval_is_the_sign_tests():
    scores = pd.DataFrame({"workload": "w", "objective": "time", "score": range(1, 26)})
    ranked = conform(
        RANKED_CLUSTERS,
        rank_clusters(scores.assign(cluster=["a"] * 20 + ["b"] * 5, is_verified=True)),
    )
    # From the binomial table: of 20 values, the 6th and the 15th.
    assert ranked.loc[0, ["rank", "score", "score_low", "score_high"]].tolist() == [1, 10.5, 6, 15]
    assert ranked.score_low.count() == 1
