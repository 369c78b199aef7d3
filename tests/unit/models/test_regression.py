import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.outliers_influence import variance_inflation_factor

from tests.regressions import (
    BANDWIDTH,
    COMPUTE,
    FORMULA,
    coefficients,
    fit,
    observed,
    pooled,
    simulate,
    validated_fit,
)
from trainrank.errors import UserError
from trainrank.models.regression.terms import MAX_TERMS, parse_terms


def test_planted_effects_are_recovered():
    terms = pooled(simulate(1, kinds=30))
    assert terms.estimate.tolist() == pytest.approx([0.5, 0.4, 0.1], abs=0.05)
    assert set(terms.verdict) == {"supported"}
    assert terms.effect[COMPUTE] == pytest.approx(2 ** terms.estimate[COMPUTE] - 1)
    assert terms.variance_share.sum() == pytest.approx(1)


def test_every_figure_matches_statsmodels_on_the_plain_design():
    rows = simulate(2, bandwidth_effect=0.05)
    model = smf.ols(FORMULA, rows)
    reference = model.fit(
        cov_type="cluster-crv3", cov_kwds={"groups": rows.chip.astype(int)}, use_t=True
    )
    tables = fit(rows)
    terms = coefficients(tables)
    for ours, theirs in [
        (terms.estimate, reference.params),
        (terms.std_error, reference.bse),
        (terms.ci_low, reference.conf_int()[0]),
        (terms.p_value, reference.pvalues),
        (terms.p_corrected, multipletests(reference.pvalues[-3:], method="bonferroni")[1]),
    ]:
        assert ours.tolist() == pytest.approx(list(theirs)[-3:], rel=1e-6)

    controls = "workload * np.log(accelerator_count)"
    left = [smf.ols(f"{name} ~ {controls}", rows).fit().resid for name in model.exog_names[-3:]]
    vifs = [variance_inflation_factor(np.column_stack(left), place) for place in range(3)]
    assert terms.vif.tolist() == pytest.approx(vifs)

    summary = tables["regression_summaries"].iloc[0]
    plain = smf.ols(f"np.log(throughput) ~ {controls} + years", rows).fit()
    errors = pd.concat(
        np.exp(smf.ols(FORMULA, rows[rows.chip != kind]).fit().predict(held)) / held.throughput - 1
        for kind, held in rows.groupby("chip")
    )
    assert [summary.r_squared, summary.r_squared_without_hardware, summary.held_out_error] == (
        pytest.approx([reference.rsquared, plain.rsquared, errors.abs().median()])
    )
    distances = np.sort(model.fit().get_influence().cooks_distance[0])[-5:]
    assert sorted(tables["regression_influences"].cooks_distance) == pytest.approx(distances)


def test_the_joint_test_is_walds_with_hotellings_scaling():
    rows = simulate(8, kinds=15, shared_noise=1.5)
    rows["memory_bandwidth_gb_s"] = rows.peak_tflops * rows.memory_bandwidth_gb_s**0.5
    reference = smf.ols(FORMULA, rows).fit(
        cov_type="cluster-crv3", cov_kwds={"groups": rows.chip.astype(int)}
    )
    wald = reference.wald_test(np.eye(7)[4:6], use_f=False, scalar=True).statistic
    (joint,) = fit(rows)["regression_joint_effects"].itertuples()
    assert joint.joint_p_value == pytest.approx(stats.f.sf(wald * 13 / (2 * 14), 2, 13))


@pytest.mark.slow
def test_intervals_cover_and_a_useless_trait_is_rarely_supported():
    trials = [
        simulate(seed, kinds=10, workloads=(str(seed),), bandwidth_effect=0, shared_noise=0.2)
        for seed in range(200)
    ]
    rows = pd.concat(trials, ignore_index=True)
    rows["observation"] = rows.index.astype(str)
    terms = validated_fit(rows)["regression_coefficients"]
    terms = terms[terms.model_id.str.contains("workload:") & terms.estimate.notna()]
    truth = terms.term.map({COMPUTE: 0.5, BANDWIDTH: 0, "years": 0.1})
    covered = ((terms.ci_low <= truth) & (truth <= terms.ci_high)).groupby(terms.term).mean()
    assert (len(terms) > 580, covered.min() >= 0.9) == (True, True)
    assert (terms[terms.term == BANDWIDTH].verdict == "supported").mean() <= 0.05
    plain = [smf.ols(FORMULA, trial).fit().pvalues.iloc[-2] < 0.05 for trial in trials[:20]]
    assert sum(plain) >= 10


def test_a_trait_varied_on_an_accelerator_counts_runs_and_ignores_its_quirks():
    random = np.random.default_rng(0)
    kind = np.repeat([0, 1], 20)
    link = (100 + 500 * kind) * random.choice([1, 2], 40)
    speed = link**0.1 * (1 + 3 * kind) * np.exp(random.normal(0, 0.01, 40))
    rows = observed(
        source="inhouse", chip=kind.astype(str), link_gb_s=link, memory_gb=40.0 + 40 * kind
    ).assign(throughput=speed, precision="")
    terms = pooled(rows, "link_gb_s,memory_gb")
    varied = terms.loc["log(link_gb_s)"]
    assert (varied.verdict, varied.evidence_unit, varied.evidence_count) == ("supported", "run", 40)
    reference = smf.ols("np.log(throughput) ~ chip + np.log(link_gb_s)", rows).fit(cov_type="HC3")
    assert varied.estimate == pytest.approx(0.1, abs=3 * reference.bse.iloc[-1])
    assert varied.std_error == pytest.approx(reference.bse.iloc[-1] * (39 / 40) ** 0.5)
    assert terms.reason["log(memory_gb)"] == "needs 5 chips; has 2"


@pytest.mark.parametrize("wobble", [0, 0.01])
def test_collinear_traits_are_not_identified_but_their_joint_effect_is(wobble):
    rows = simulate(3, bandwidth_effect=0)
    rows["memory_bandwidth_gb_s"] = (
        rows.peak_tflops * 3 * (1 + wobble * rows.chip.astype(int) % 0.02)
    )
    tables = fit(rows)
    terms = coefficients(tables)
    assert terms.verdict.tolist() == ["not_identified", "not_identified", "supported"]
    assert terms.estimate.isna().tolist() == [True, True, False]
    assert terms.reason[COMPUTE] == f"moves together with {BANDWIDTH}"
    (joint,) = tables["regression_joint_effects"].itertuples()
    assert (joint.verdict, joint.estimate) == ("supported", pytest.approx(0.5, abs=0.05))


def test_a_trait_that_differs_on_one_accelerator_only_is_not_identified():
    rows = simulate(4)
    rows["memory_bandwidth_gb_s"] = np.where(rows.chip == "0", 900, 2000)
    assert pooled(rows).reason[BANDWIDTH] == "rests on a single chip"


def test_a_workload_with_one_accelerator_spoils_only_its_own_model():
    rows = simulate(5)
    rows.loc[rows.chip == "0", "workload"] = "lonely"
    terms = validated_fit(rows)["regression_coefficients"]
    assert set(terms[terms.model_id.str.endswith("lonely")].verdict) == {"not_identified"}
    assert pooled(rows).verdict[COMPUTE] == "supported"


def test_rows_left_out_are_counted_by_reason():
    rows = simulate(6)
    rows.loc[:2, "throughput"] = rows.loc[2:4, "peak_tflops"] = np.nan
    summary = fit(rows)["regression_summaries"].iloc[0]
    assert (summary.observations, summary.rows_left_out) == (len(rows) - 5, 5)
    assert summary.left_out == "3 without throughput; 2 without peak_tflops"


def test_a_matched_pair_warns_where_memory_only_stands_in_for_compute():
    kinds = pd.DataFrame({"peak_tflops": [100.0, 100, 200, 400, 800, 1600, 3200]})
    kinds["memory_gb"] = [10, 20, 30, 60, 120, 240, 480]
    rows = kinds.assign(chip=list("abcdefg")).merge(pd.Series(range(8), name="n"), how="cross")
    count = 2.0 ** rows.pop("n")
    noise = np.exp(np.random.default_rng(0).normal(0, 0.01, len(rows)))
    speed = rows.peak_tflops * count * np.where(rows.chip == "b", 1.1, 1) * noise
    tables = fit(
        observed(**rows, accelerator_count=count, architecture="one", throughput=speed), "memory_gb"
    )
    (pair,) = tables["matched_pairs"].itertuples()
    assert (pair.base_accelerator, pair.accelerator, pair.matches) == ("a", "b", 8)
    assert (pair.effect, pair.disagrees) == (pytest.approx(0.1, abs=0.03), True)
    assert "8 matched systems show" in tables["regression_coefficients"].warning[0]


VALUES = st.sampled_from([np.nan, 0, 1, 1, 2, 3, 1e-9, 1e15])


@pytest.mark.slow
@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), *[VALUES] * 3), min_size=1, max_size=25))
@pytest.mark.filterwarnings("error")
def test_any_rows_give_verdicts_and_never_an_exception(drawn):
    frame = pd.DataFrame(drawn, columns=["chip", "memory_gb", "link_gb_s", "throughput"])
    source = "inhouse" if len(drawn) % 2 else "mlperf"
    terms = pooled(observed(**frame, source=source, precision=""), "memory_gb*link_gb_s")
    assert len(terms) == 3
    assert (terms.estimate.isna() == (terms.verdict == "not_identified")).all()


@given(st.text("ab:*+,() log", max_size=30))
def test_terms_are_names_or_a_message(text):
    try:
        terms = parse_terms([text]).terms
    except UserError:
        return
    assert len(terms) <= MAX_TERMS
    assert all((name,) in terms and name for term in terms for name in term)
