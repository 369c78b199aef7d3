"""The physics of a step, the search of layouts, and the fit against planted constants."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainrank.catalog.model_lookup import described
from trainrank.catalog.models import find_architecture, listed_architectures
from trainrank.models.transformer.backtest import left_out_outcomes, left_out_trials, sample_of
from trainrank.models.transformer.candidates import is_sensible
from trainrank.models.transformer.constants import PRIOR_CONSTANTS, SPEED_PRIORS
from trainrank.models.transformer.fitting import fit_constants
from trainrank.models.transformer.forecaster import Anchor, Case, Forecaster
from trainrank.models.transformer.job import GIGABYTE, Chip, Job
from trainrank.models.transformer.layout import Choices
from trainrank.models.transformer.runs import PublishedRun, architecture_of
from trainrank.models.transformer.scorecard import scorecard
from trainrank.models.transformer.search import best_estimates

H100 = Chip("H100", "NVIDIA", 80, 3350, 989, 989, 1979, link_gb_s=900)
A100 = Chip("A100", "NVIDIA", 80, 2039, 312, 312, link_gb_s=600)
RACK = replace(H100, accelerator="rack", link_domain=72)
CHIPS = {chip.accelerator: chip for chip in (H100, A100)}
PLAIN = {"precision": "bf16", "micro_batch_size": 1, "tensor_parallel": 1, "pipeline_parallel": 1}
PLAIN |= {"context_parallel": 1, "sharding": "zero1", "activation_checkpointing": "none"}


def estimate(model="llama-3.1-8b", count=64, *, chip=H100, task="pretrain", k=None, **choices):
    job = Job(find_architecture(model), chip, count, 4096, task, Choices(**choices))
    return best_estimates([job], k or PRIOR_CONSTANTS)[0]


def speed(*arguments, **choices):
    return estimate(*arguments, **PLAIN | choices).tokens_per_second


# Nothing costs time but the arithmetic, which runs at the peak.
IDEAL = dict.fromkeys(SPEED_PRIORS, 1.0) | {
    name: 1e-15
    for name in SPEED_PRIORS
    if name.endswith(("_traffic", "_s", "_exposed", "straggling")) and name != "tuned_exposed"
}


@pytest.mark.parametrize("model", ["llama-3.1-8b", "qwen3-30b-a3b", "deepseek-v3"])
@pytest.mark.parametrize("task", ["pretrain", "lora"])
def test_without_losses_the_speed_is_the_peak_over_the_models_flops(model, task):
    found = speed(model, task=task, expert_parallel=1, k=PRIOR_CONSTANTS | IDEAL)
    assert found == pytest.approx(
        64 * 989e12 / find_architecture(model).flops_per_token(4096, task)
    )


def test_the_bubble_is_that_of_the_megatron_paper():
    """(stages − 1) / (chunks × micro batches) of the ideal time: Narayanan et al. 2021."""
    model = replace(find_architecture("llama-3.1-8b"), vocab=1)

    def seconds(**choices):
        job = Job(model, H100, 8, 4096, choices=Choices(**PLAIN | choices, global_batch_size=16))
        return 1 / best_estimates([job], PRIOR_CONSTANTS | IDEAL)[0].tokens_per_second

    assert seconds(pipeline_parallel=8) / seconds() == pytest.approx(1 + 7 / 16, rel=1e-4)
    interleaved = seconds(pipeline_parallel=8, virtual_pipeline=4)
    assert interleaved / seconds() == pytest.approx(1 + 7 / 64, rel=1e-4)


@pytest.mark.parametrize(("sharding", "gb"), [("none", 120), ("zero1", 31.4), ("zero2", 16.6)])
def test_the_state_is_that_of_the_zero_paper(sharding, gb):
    """7.5B parameters on 64 accelerators: Rajbhandari et al. 2020, figure 1."""
    k = PRIOR_CONSTANTS | {"gradient_bytes": 2}
    one = estimate("7.5B", k=k, **PLAIN | {"sharding": sharding})
    assert one.state_bytes / 1e9 == pytest.approx(gb, rel=0.01)


def test_tensor_parallelism_loses_most_where_it_leaves_the_link():
    def kept(chip):
        choices = PLAIN | {"micro_batch_size": 8}
        jobs = (estimate(chip=chip, **choices | {"tensor_parallel": n}).job for n in (16, 8))
        slow = [replace(job, network_gbit_s=100) for job in jobs]
        wide, narrow = best_estimates(slow, PRIOR_CONSTANTS)
        return wide.tokens_per_second / narrow.tokens_per_second

    assert kept(H100) < 0.8 * kept(RACK) < 0.8


def test_small_batches_recomputation_and_slow_networks_cost_speed():
    assert speed(global_batch_size=64) < 0.85 * speed(global_batch_size=4096)
    assert 0.7 < speed(activation_checkpointing="full") / speed() < 0.8
    job = estimate(sharding="zero3", **{n: v for n, v in PLAIN.items() if n != "sharding"}).job
    usual, slow = best_estimates([job, replace(job, network_gbit_s=10)], PRIOR_CONSTANTS)
    assert slow.tokens_per_second < 0.5 * usual.tokens_per_second


def test_lora_fits_where_full_training_does_not():
    lora, full = (estimate("llama-3.1-70b", 8, task=task) for task in ("lora", "sft"))
    assert (lora.has_headroom, full.fits_memory) == (True, False)
    assert full.peak_bytes > 140 * GIGABYTE


def test_degrees_that_do_not_divide_the_count_give_no_layout():
    assert estimate(count=12, tensor_parallel=8) is None


def test_too_many_accelerators_need_a_batch_that_is_not_sensible():
    usual, excessive = (estimate("gpt2", count) for count in (64, 2**20))
    assert [is_sensible(one.job, one.layout) for one in (usual, excessive)] == [True, False]


@given(
    st.sampled_from(sorted(listed_architectures())),
    st.sampled_from([H100, A100, RACK]),
    st.integers(1, 3000),
    st.sampled_from(["pretrain", "sft", "lora"]),
)
def test_a_chosen_layout_is_consistent_and_below_the_peak(model, chip, count, task):
    one = estimate(model, count, chip=chip, task=task)
    layout, shape = one.layout, one.job.architecture
    splits = layout.tensor_parallel * layout.pipeline_parallel * layout.context_parallel
    assert splits * layout.data_parallel == count
    assert layout.global_batch_size % (layout.data_parallel * layout.micro_batch_size) == 0
    assert (
        shape.kv_heads % layout.tensor_parallel
        == (shape.experts or 1) % layout.expert_parallel
        == 0
    )
    if layout.virtual_pipeline > 1:
        assert shape.layers % (layout.pipeline_parallel * layout.virtual_pipeline) == 0
    flops = one.tokens_per_second * shape.flops_per_token(4096, task)
    assert 0 < flops < count * chip.tflops(layout.precision) * 1e12


def test_a_shape_survives_its_table():
    for model in listed_architectures().values():
        assert architecture_of(described(model)["shape"]) == model


TRUTH = PRIOR_CONSTANTS | {"matrix_efficiency": 0.6, "tensor_exposed": 1.5, "activation_bytes": 3}


def planted_runs(publishers=14, each=30):
    """Runs at the planted constants. Publishers are off by 10%, runs by 5%, and some by far."""
    random, runs = np.random.default_rng(0), []
    for number in range(publishers):
        stack = random.normal(0, 0.1)
        for _ in range(each):
            run = PublishedRun(
                **PLAIN
                | {"tensor_parallel": int(random.choice([1, 2, 8]))}
                | {"micro_batch_size": int(random.choice([1, 2, 4]))},
                **dict.fromkeys(["publisher", "organisation"], f"p{number}"),
                base_model=(name := str(random.choice(["llama-3.2-1b", "llama-3.1-8b"]))),
                shape=json.dumps(vars(find_architecture(name))),
                task="pretrain",
                sequence_length=int(random.choice([2048, 8192])),
                accelerator=str(random.choice(["H100", "A100"])),
                accelerator_count=int(random.choice([8, 64])),
                global_batch_size=512,
                tokens_per_second_per_accelerator=1,
            )
            (true,) = best_estimates([run.job(CHIPS)], TRUTH)
            error = stack + random.normal(0, 0.05) - 2 * (random.random() < 0.02)
            rate = true.tokens_per_second / true.job.count * np.exp(error)
            peak = true.peak_bytes / GIGABYTE
            runs.append(replace(run, tokens_per_second_per_accelerator=rate, peak_memory_gb=peak))
    return runs


def test_planted_constants_are_recovered_and_the_intervals_hold():
    runs = planted_runs()
    sample = sample_of(runs, CHIPS)
    fits = fit_constants(sample)
    for name in ("matrix_efficiency", "tensor_exposed", "activation_bytes"):
        error, before = (
            abs(np.log(k / TRUTH[name])) for k in (fits[name].value, PRIOR_CONSTANTS[name])
        )
        assert error < min(2.5 * fits[name].spread, before / 2), name
    rows = scorecard(list(left_out_outcomes(left_out_trials(runs, CHIPS, sample))))
    wanted = {"measure": "speed", "situation": "layout_given", "publisher": None}
    cold, anchored = sorted(
        (row for row in rows if wanted.items() <= row.items()), key=lambda row: row["is_anchored"]
    )
    assert 0.8 < cold["coverage"] < 0.97
    assert anchored["median_error"] < cold["median_error"] < cold["baseline_median_error"] / 2


def test_an_organisations_own_runs_do_not_reach_its_backtest():
    def estimates(factor):
        runs = [
            replace(
                run,
                tokens_per_second_per_accelerator=factor * run.tokens_per_second_per_accelerator,
            )
            if run.organisation == "p0"
            else run
            for run in planted_runs(3, 8)
        ]
        trials = left_out_trials(runs, CHIPS, sample_of(runs, CHIPS))
        return [[t.estimated for t in trials if t.run.organisation == p] for p in ("p0", "p1")]

    (own, other), (own_after, other_after) = estimates(1), estimates(0.7)
    assert (own == own_after, other == other_after) == (True, False)


def test_an_own_run_pulls_and_narrows_its_model_most_and_others_somewhat():
    same = Case("layout_given", "H100", 8e9, False, False, 0.1, False, "one")
    cases = [
        same,
        same._replace(accelerator="A100"),
        same._replace(accelerator="A100", parameters=7e10),
    ]
    before = Forecaster({}).factors(cases)
    after = Forecaster({}, [Anchor(same, np.log(0.8))]).factors(cases)
    assert 0.8 < after.middle[0] < after.middle[1] < after.middle[2] < before.middle[2] == 1
    widths = after.high / after.low
    assert widths[0] < widths[1] < widths[2] < (before.high / before.low)[2]
    surprised = Forecaster({}, [Anchor(same, np.log(0.2))]).factors(cases)
    assert (surprised.high / surprised.low)[0] > widths[0]


def test_runs_of_the_same_setup_outweigh_many_of_others():
    same = Case("layout_given", "H100", 8e9, False, False, 0.1, False, "one")
    others = [Anchor(same._replace(setup=str(number)), -0.3) for number in range(20)]
    forecaster = Forecaster({}, [*others, Anchor(same, 0), Anchor(same, 0)])
    assert forecaster.factors([same]).middle[0] > 0.93


def test_a_size_between_two_that_were_run_keeps_an_interval():
    between = Case("layout_given", "H100", 8e9, False, False, 0.1, False, "one")
    anchors = [Anchor(between._replace(parameters=size), 0) for size in (7.6e9, 8.4e9)] * 10
    middle, low, high = Forecaster({}, anchors).factors([between])
    assert low[0] < 0.95 * middle[0] < middle[0] < high[0]
