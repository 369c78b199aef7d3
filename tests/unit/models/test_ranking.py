import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.modelled import comparable
from trainrank.models.ranking.scores import rank_configurations, score_results
from trainrank.models.ranking.ties import tie_groups
from trainrank.schemas.rankings import RANKED_CONFIGURATIONS, RESULT_SCORES
from trainrank.validation import conform

POINTS = st.lists(
    st.tuples(st.sampled_from("ab"), st.sampled_from([0, 1, 2, 4, 8]), st.integers(1, 8)),
    min_size=1,
    max_size=12,
)
NO_COSTS = pd.DataFrame(columns=["result_id", "priced_by", "currency", "cost"])


def ranked(points, doubling_efficiency=0.9, **columns):
    workloads, counts, minutes = zip(*points, strict=True)
    names = [str(number) for number in range(len(points))]
    results = comparable(
        workload=workloads, accelerator_count=counts, minutes=minutes, result_id=names, **columns
    )
    scores = conform(RESULT_SCORES, score_results(results, NO_COSTS, doubling_efficiency))
    return conform(RANKED_CONFIGURATIONS, rank_configurations(scores, results.assign(cluster=None)))


def order(table, objective):
    return table[table.objective == objective].result_id.tolist()


def test_the_objectives_disagree_as_they_should():
    # Doubling from 8 keeps 95% efficiency; doubling again keeps 70%.
    table = ranked([("a", 8, 95), ("a", 16, 50), ("a", 32, 25 / 0.7)])
    assert order(table, "time") == ["2", "1", "0"]
    assert order(table, "efficiency") == ["0", "1", "2"]
    assert order(table, "balanced") == ["1", "0", "2"]


def test_processors_alone_rank_by_time_only():
    for doubling_efficiency in (0.5, 0.9):
        table = ranked([("a", 0, 1), ("a", 8, 50)], doubling_efficiency)
        assert table[table.result_id == "0"][["objective", "is_pareto"]].values.tolist() == [
            ["time", False]
        ]


def test_equal_scores_share_a_tie_group():
    table = ranked([("a", 8, 50), ("a", 4, 50), ("a", 8, 60)]).query("objective == 'time'")
    assert table[["result_id", "rank", "tie_group"]].values.tolist() == [
        ["1", 1, 1],
        ["0", 2, 1],
        ["2", 3, 2],
    ]


@pytest.mark.slow
@given(POINTS)
@settings(max_examples=30)
def test_the_pareto_set_is_what_nothing_beats_and_a_new_row_reorders_no_others(points):
    def is_beaten(workload, count, minutes):
        return any(
            w == workload
            and c > 0
            and (c, m) != (count, minutes)
            and m <= minutes
            and c * m <= count * minutes
            for w, c, m in points
        )

    table = ranked(points)
    expected = {str(n) for n, point in enumerate(points) if point[1] > 0 and not is_beaten(*point)}
    assert set(table[table.is_pareto].result_id) == expected

    with_extra = ranked([*points, ("a", 4, 3)]).result_id
    assert with_extra[with_extra != str(len(points))].tolist() == table.result_id.tolist()


def test_noise_makes_ties_that_do_not_chain():
    table = ranked([("a", 8, minutes) for minutes in (100, 102, 104, 106)], relative_error=0.01)
    assert table.query("objective == 'time'").tie_group.tolist() == [1, 1, 2, 2]


def test_equal_systems_tie_nineteen_times_in_twenty():
    means = np.random.default_rng(0).lognormal(0, 0.1, (4000, 2, 10)).mean(axis=2)
    tied = [tie_groups(sorted(pair), [0.1 / 10**0.5] * 2) == [1, 1] for pair in means]
    assert np.mean(tied) == pytest.approx(0.95, abs=0.01)
