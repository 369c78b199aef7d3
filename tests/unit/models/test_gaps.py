import numpy as np
import pytest
from scipy import stats

from trainrank.models.diagnosis.attribution import Run, attribute
from trainrank.models.diagnosis.gaps import UNRECORDED, Result, gap

HARDWARE = ("w", "T4", 8)


def result(times, rate=None):
    error = np.std(np.log(times), ddof=1) / np.sqrt(len(times))
    return Result(
        *("id", "inhouse", *HARDWARE),
        **dict.fromkeys(["round", "submitter", "system", "provider", "refiled_of"]),
        measure="minutes",
        to_target=True,
        job_minutes=np.exp(np.log(times).mean()),
        relative_error=error,
        run_count=len(times),
        samples_per_second=rate,
        tokens_per_second=None,
        settings={},
    )


def test_the_interval_is_students_and_the_gap_splits_in_two():
    slow, fast = [118, 120, 125, 121], [100, 103, 98, 99]
    found = gap([result(slow, rate=100)], [result(fast, rate=110)])
    reference = np.expm1(stats.ttest_ind(np.log(slow), np.log(fast)).confidence_interval())
    assert [found.gap_low, found.gap_high] == pytest.approx(reference)
    assert (found.verdict, found.throughput_gap) == ("slower", pytest.approx(0.1))
    assert 1.1 * (1 + found.convergence_gap) == pytest.approx(1 + found.gap)


def test_equal_providers_are_seldom_called_different():
    random = np.random.default_rng(0)
    sides = (map(result, np.exp(random.normal(0, 0.02, (2, 4)))) for _ in range(300))
    verdicts = [gap([one], [other]).verdict for one, other in sides]
    assert verdicts.count("equal") >= 0.93 * 300


def runs(settings_of, effects):
    random = np.random.default_rng(1)
    made = []
    for side in [1, -1] * 30:
        settings = settings_of(side, lambda chance: random.random() < chance)
        time = np.prod([effects.get(name, 1) for name, is_on in settings.items() if is_on])
        texts = {name: str(is_on) for name, is_on in settings.items()}
        noisy = time * np.exp(random.normal(0, 0.01))
        made.append(Run(HARDWARE, side, noisy, texts))
    return made


def supported(rows):
    return {tuple(row.settings): row.effect for row in rows if row.is_supported}


def test_settings_that_vary_apart_get_their_shares():
    def settings_of(side, draw):
        return {"nccl": draw(0.5 + 0.4 * side), "cuda": draw(0.5 + 0.4 * side), "os": draw(0.5)}

    made = runs(settings_of, {"nccl": 1.25})
    shift = np.mean([2 * r.side * (r.settings["nccl"] == "True") for r in made])
    _, rows = attribute(made)
    assert supported(rows) == {("nccl",): pytest.approx(1.25**shift - 1, abs=0.01)}
    assert sum(row.share for row in rows) == pytest.approx(1)


def test_settings_that_change_together_are_one_bundle_each():
    def settings_of(side, draw):
        stack = draw(0.5 + 0.3 * side)
        return {"cuda": stack, "driver": stack, "hypervisor": side == 1}

    found = supported(attribute(runs(settings_of, {"cuda": 1.1, "hypervisor": 1.2}))[1])
    assert found.keys() == {("cuda", "driver"), ("hypervisor", UNRECORDED)}
    assert found["hypervisor", UNRECORDED] == pytest.approx(0.2, abs=0.01)
