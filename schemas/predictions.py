"""The published model of time to train, and its tests."""

from trainrank.schemas.columns import (
    FLAG,
    NOT_NEGATIVE,
    NUMBER,
    NUMBERS,
    POSITIVE,
    SHARE,
    TEXT,
    WHOLE,
    borrow,
    column,
    one_of,
    table,
)
from trainrank.schemas.marts import ACCELERATORS, FROM_SOURCE, RESULTS

_MODEL = column(
    TEXT,
    "time, or throughput for runs that stop at no target.",
    one_of("time", "throughput"),
    required=True,
)
_COUNT = column(WHOLE, "Results that were predicted.", NOT_NEGATIVE, required=True)

PREDICTION_CELLS = table(
    "prediction_cells",
    "One row per workload, accelerator, count and round that predictions rest on.",
    {
        **borrow(RESULTS, "workload", "accelerator", "accelerator_count", "round"),
        "measured_as": column(TEXT, "The results' name for the accelerator, which may be vaguer."),
        "result_count": column(WHOLE, "Results behind job_minutes.", POSITIVE, required=True),
        "result_id": column(TEXT, "The fastest of them.", required=True),
        "job_minutes": column(
            NUMBER,
            "Their median time; in-house the least, for a billion tokens or a million samples"
            " where the workload's measure is a throughput.",
            POSITIVE,
            unit="min",
            required=True,
        ),
        "run_spread": column(NUMBER, "Standard deviation of result_id's runs, as a fraction."),
        "global_batch_size": column(NUMBER, "Their median batch.", POSITIVE, unit="samples"),
        "weight": column(NUMBER, "In the fit; well below 1 for an outlier.", POSITIVE),
        "years": column(NUMBER, "The round's date, from 2020; in-house, 0.", unit="years"),
        "workload_years": column(NUMBER, "Time since the workload's first round.", unit="years"),
        "lowest_precision": column(
            TEXT, "fp4, fp8 or fp16: the lowest that was open to it.", one_of("fp4", "fp8", "fp16")
        ),
        **borrow(ACCELERATORS, "peak_tflops"),
        **borrow(ACCELERATORS, "vendor", "architecture", "memory_gb", "memory_bandwidth_gb_s"),
        **borrow(ACCELERATORS, "fp8_tflops", "fp4_tflops", "link_gb_s", "link_domain", "tdp_w"),
        **borrow(ACCELERATORS, "link_is_bridge"),
        **FROM_SOURCE,
    },
    key=["workload", "accelerator", "accelerator_count", "round"],
)

PREDICTION_EFFECTS = table(
    "prediction_effects",
    "One row per model and effect that all workloads share.",
    {
        "model": _MODEL,
        "position": column(WHOLE, "Its place among the model's effects.", POSITIVE, required=True),
        "effect_name": column(
            TEXT, "A slope, or the offset of a vendor or accelerator.", required=True
        ),
        "estimate": column(NUMBER, "Change in log time per unit.", required=True),
        "std_error": column(NUMBER, "Its posterior standard deviation.", required=True),
        "covariances": column(NUMBERS, "With each effect, by position.", required=True),
        **FROM_SOURCE,
    },
    key=["model", "position"],
)

PREDICTION_WIDTHS = table(
    "prediction_widths",
    "One row per model and situation: how wide a 90% interval must be, from the backtest.",
    {
        "model": _MODEL,
        "situation": column(TEXT, "seen_chip, new_chip or own_workload.", required=True),
        "width": column(NUMBER, "Multiple of the model's own deviation.", POSITIVE, required=True),
        "predictions": _COUNT,
        **FROM_SOURCE,
    },
    key=["model", "situation"],
)

_TRIAL = {
    "test": column(
        TEXT,
        "forward (from earlier rounds) or left_out_workload (from one of its configurations).",
        required=True,
    ),
    "model": _MODEL,
    "situation": column(
        TEXT,
        "seen_chip or new_chip; or other_count, other_chip or other_chip_and_count.",
        required=True,
    ),
}

BACKTEST_PREDICTIONS = table(
    "backtest_predictions",
    "One row per test, model and result that was predicted without being seen.",
    {
        **_TRIAL,
        **borrow(RESULTS, "result_id", "workload", "round", "accelerator", "accelerator_count"),
        **{
            name: column(NUMBER, description, POSITIVE, unit="min", required=True)
            for name, description in {
                "actual_minutes": "As measured; in the throughput model, for a million samples.",
                "predicted_minutes": "As predicted.",
                "minutes_low": "Lower end of the prediction's 90% interval.",
                "minutes_high": "Upper end of that interval.",
                "baseline_minutes": "Nearest configuration, scaled by peak TFLOPS and count.",
            }.items()
        },
        **FROM_SOURCE,
    },
    key=["test", "model", "result_id"],
)

BACKTEST = table(
    "backtest",
    "One row per test, model and situation, on the rounds after those that the method was chosen"
    " on: pooled, by workload and by round.",
    {
        **_TRIAL,
        "workload": column(TEXT, "The workload, or pooled for all.", required=True),
        "round": column(TEXT, "The round; null for all."),
        "predictions": _COUNT,
        "median_error": column(NUMBER, "Median absolute error, as a fraction.", required=True),
        "p90_error": column(NUMBER, "Its 90th percentile.", required=True),
        "coverage": column(NUMBER, "Share within their 90% interval.", SHARE, required=True),
        "interval_factor": column(NUMBER, "Median of minutes_high over the prediction."),
        "baseline": column(TEXT, "The simple rule to beat.", required=True),
        "baseline_median_error": column(NUMBER, "Its median error.", required=True),
        "baseline_p90_error": column(NUMBER, "Its error at the 90th percentile.", required=True),
        **FROM_SOURCE,
    },
    key=["test", "model", "situation", "workload", "round"],
)

SOFTWARE_GAINS = table(
    "software_gains",
    "One row per age of an accelerator: how much faster the same submitter's same hardware"
    " typically became in the round that took it to that age.",
    {
        "age_rounds": column(
            WHOLE, "Rounds since its first result; 4 stands for 4 or more.", POSITIVE, required=True
        ),
        "gain": column(NUMBER, "Rise in speed over the round before, a fraction.", required=True),
        "gain_low": column(NUMBER, "Lower end of its 95% interval; null if round_count is 1."),
        "gain_high": column(NUMBER, "Upper end of that interval."),
        "gain_spread": column(
            NUMBER,
            "Standard deviation of one accelerator's gain in one round, in logs.",
            POSITIVE,
            required=True,
        ),
        **{
            name: column(WHOLE, description, POSITIVE, required=True)
            for name, description in {
                "pair_count": "Pairs of results in successive rounds that it rests on.",
                "accelerator_round_count": "Combinations of accelerator and round among them.",
                "round_count": "Rounds among them, which the interval takes as independent.",
            }.items()
        },
        **FROM_SOURCE,
    },
    key=["age_rounds"],
)

_AHEAD = {
    "rounds_ahead": column(
        WHOLE, "Rounds from the last that was known to the result's.", POSITIVE, required=True
    ),
    "is_gain_applied": column(FLAG, "Whether as with predict --rounds-ahead.", required=True),
    "situation": column(TEXT, "seen_chip, or new_chip if new on the workload.", required=True),
}

BACKTEST_AHEAD_PREDICTIONS = table(
    "backtest_ahead_predictions",
    "One row per result and answer that predict would have given one or two rounds before it, on"
    " the rounds after those that the method was chosen on.",
    {
        **_AHEAD,
        **borrow(RESULTS, "result_id", "workload", "round", "accelerator", "accelerator_count"),
        "actual_minutes": column(NUMBER, "As measured.", POSITIVE, unit="min", required=True),
        **borrow(BACKTEST_PREDICTIONS, "predicted_minutes", "minutes_low", "minutes_high"),
        **FROM_SOURCE,
    },
    key=["rounds_ahead", "is_gain_applied", "result_id"],
)

BACKTEST_AHEAD = table(
    "backtest_ahead",
    "One row per horizon and situation of backtest_ahead_predictions, with and without the software"
    " gain: pooled, and by round.",
    {
        **_AHEAD,
        **borrow(BACKTEST, "round", "predictions", "median_error", "p90_error"),
        "median_bias": column(NUMBER, "Median signed error; above 0 is too slow.", required=True),
        **borrow(BACKTEST, "coverage", "interval_factor"),
        **FROM_SOURCE,
    },
    key=["rounds_ahead", "is_gain_applied", "situation", "round"],
)

PREDICTION_TABLES = (
    PREDICTION_CELLS,
    PREDICTION_EFFECTS,
    PREDICTION_WIDTHS,
    BACKTEST_PREDICTIONS,
    BACKTEST,
    SOFTWARE_GAINS,
    BACKTEST_AHEAD_PREDICTIONS,
    BACKTEST_AHEAD,
)
