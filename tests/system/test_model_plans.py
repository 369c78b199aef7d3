"""Plans for models that were never run, on a fresh home with the bundled evidence."""

import pytest

import trainrank
from tests.commands import answer, ask, details_of
from tests.processes import PROJECT
from trainrank.errors import UserError

EIGHT_B = ["plan", "--model", "llama-3.1-8b", "--tokens", "2T", "--deadline", "30d"]


def predicted(model, accelerator, count, **options):
    return trainrank.open().predict(model=model, accelerator=accelerator, count=count, **options)


def test_the_evidence_is_published_with_its_credit(bundled):
    publishers = answer("query", "select distinct publisher, source from published_throughput")
    notice = (PROJECT / "NOTICE").read_text()
    repositories = [row["publisher"] for row in publishers if row["source"] == "literature"]
    assert (len(repositories), [name for name in repositories if name not in notice]) == (22, [])
    (filled,) = answer(
        "query",
        "select count(*) as results, count(tokens_per_second * mfu * sequence_length) as filled"
        " from results where workload in (select workload from workload_models)",
    )
    assert filled == {"results": 276, "filled": 276}


def test_the_backtest_beats_its_baselines_and_its_intervals_hold(bundled):
    rows = answer(
        "query", "from model_backtest where evidence = 'literature' and publisher is null"
    )
    for row in (row for row in rows if row["baseline"]):
        assert row["median_error"] < row["baseline_median_error"], row
        assert row["hard_case"] or 0.8 <= (row["coverage"] or 0.9) <= 0.95, row
    hard = [row for row in rows if row["hard_case"]]
    assert [row["median_error"] < row["baseline_median_error"] / 2 for row in hard] == [True] * 3
    errors = {row["measure"]: row["median_error"] for row in rows}
    assert (errors["peak_memory"] <= 0.18, errors["layout_loss"] <= 0.05) == (True, True)


def test_a_plan_keeps_its_limits_and_names_the_smaller_order_with_its_trial(bundled):
    rows = answer(*EIGHT_B)
    assert all(r["minutes_high"] <= 30 * 1440 and r["has_headroom"] for r in rows)
    assert [r["accelerator_hours"] for r in rows] == sorted(r["accelerator_hours"] for r in rows)
    best = answer(*EIGHT_B, "--accelerator", "H100")[0]
    assert 64 <= best["expected_count"] < best["accelerator_count"] <= 256
    # The trial must also make up for the time that is lost to interruptions, about 1%.
    needed = 1.05 * 2e12 / (30 * 86400)
    assert 1.005 * needed < best["trial_tokens_per_second"] < 1.015 * needed
    assert f"--global-batch-size {best['global_batch_size']} " in best["megatron_flags"]
    shown = details_of(*EIGHT_B)
    assert all(
        words in shown
        for words in ("To decide, run 50 steps", "H100", "Megatron flags for 64 × GB300")
    )


def test_no_dearer_count_is_proposed_for_a_trial(bundled):
    job = {"model": "qwen3-30b-a3b", "task": "sft", "tokens": "1B", "deadline": "1d"}
    plan = trainrank.open().plan(**job, accelerator="B200")
    hours = [row.accelerator_hours for row in (plan.expected or plan.records[0], plan.records[0])]
    assert hours[0] <= 1.05 * hours[1]


def test_a_far_smaller_fleet_is_named_if_it_costs_about_as_much(bundled):
    plan = trainrank.open().plan(model="qwen3-30b-a3b", tokens="500B", deadline="90d")
    (fewest,) = (row for row in plan.records if row.is_smallest)
    assert plan.records[0].accelerator_count >= 2 * fewest.accelerator_count
    assert any(note.startswith(f"{fewest.configuration} is nearly as good") for note in plan.doubts)


def test_lora_is_not_sized_as_full_training(bundled):
    job = ["plan", "--model", "llama-3.1-70b", "--tokens", "100M", "--accelerator", "H100"]
    lora, full = (answer(*job, "--task", task) for task in ("lora", "sft"))
    least = [min(row["accelerator_count"] for row in rows) for rows in (lora, full)]
    assert (least[0] <= 4, least[1] >= 24, lora[0]["megatron_flags"]) == (True, True, None)


def test_what_cannot_run_is_predicted_with_a_warning_and_never_planned(bundled):
    (row,) = predicted("llama-3.1-405b", "H100", 8).records
    assert (row.fits_memory, row.peak_memory_gb > 800, "GB on each" in row.warning) == (
        False,
        True,
        True,
    )
    job = ["plan", "--model", "llama-3.1-405b", "--tokens", "1T", "--accelerator", "4090"]
    with pytest.raises(UserError, match="No count of RTX 4090"):
        ask(*job)
    (row,) = predicted("llama-3.1-8b", "H100", 8, expert_parallel=4).records
    assert ("no experts cannot be split" in row.warning, row.megatron_flags) == (True, None)
    assert "no cluster of it is known" in predicted("8B", "4090", 64).records[0].warning
    assert predicted("8B", "4090", 64, network_gbit_s=100).records[0].warning is None
    for options, message in (({"precision": "fp8"}, "no fp8"), ({"tensor_parallel": 3}, "divide")):
        with pytest.raises(UserError, match=message):
            predicted("8B", "A100", 8, **options)


def test_what_is_given_is_kept_and_the_rest_is_chosen(bundled):
    given = {"tensor_parallel": 4, "pipeline_parallel": 2, "global_batch_size": 256}
    (row,) = predicted("llama-3.1-70b", "H200", 64, sharding="ZeRO-1", **given).rows
    assert (given | {"sharding": "zero1", "data_parallel": 8}).items() <= row.items()
    (tuned,) = predicted("llama-3.1-70b", "H200", 64, tuned=True, **given).rows
    assert tuned["tokens_per_second"] > 1.1 * row["tokens_per_second"]


def test_an_accelerator_without_a_run_has_a_wider_interval(bundled):
    reply = predicted("8B", "Rubin,GB300", 8)
    untested, tested = (r.tokens_per_second_high / r.tokens_per_second_low for r in reply.records)
    assert (untested > 1.3 * tested, reply.records[0].basis) == (True, "new_chip")
    assert any("only specifications" in warning for warning in reply.warnings)


@pytest.mark.parametrize("job", [EIGHT_B[:5], ["plan", "llama2_70b_lora"]])
def test_facility_power_counts_hosts_and_cooling(bundled, job):
    job = [*job, "--accelerator", "H100"]
    rows = answer(*job, "--facility-power", "100kW", "--pue", "1")
    assert all(1.1 * r["power_kw"] < r["facility_kw"] < r["facility_kw_high"] <= 100 for r in rows)
    assert max(row["accelerator_count"] for row in rows) < 128
    assert answer(*job)[0]["facility_kw"] > 1.5 * answer(*job)[0]["power_kw"]
    assert "--facility-power limits that" in details_of(*job, "--power", "100kW")
