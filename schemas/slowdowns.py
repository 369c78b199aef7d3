"""The published table of runs that are slower than they were, or than they should be."""

from trainrank.schemas.columns import (
    MOMENT,
    NAMES,
    NUMBER,
    NUMBERS,
    POSITIVE,
    TEXT,
    WHOLE,
    borrow,
    column,
    one_of,
    table,
)
from trainrank.schemas.marts import INHOUSE_RUNS

SLOWDOWNS = table(
    "slowdowns",
    "One row per time that an in-house configuration became slower than its own history, and per"
    " in-house result that falls well short of the forecast for its model.",
    {
        "slowdown_id": column(TEXT, "The same in every publication.", required=True),
        "kind": column(
            TEXT,
            "slower_than_before or below_forecast.",
            one_of("slower_than_before", "below_forecast"),
            required=True,
        ),
        **borrow(INHOUSE_RUNS, "workload", "accelerator", "accelerator_count", "site"),
        "setup": column(TEXT, "Its main settings, as in: bf16, batch 32, TP 4."),
        "result_id": column(TEXT, "The result of its first slow run."),
        "base_model": column(TEXT, "The model that the forecast is for."),
        "measure": column(
            TEXT,
            "What is compared: tokens_per_second, samples_per_second, step_time_s or minutes.",
            required=True,
        ),
        "expected": column(
            NUMBER, "That measure before, or its forecast.", POSITIVE, required=True
        ),
        "measured": column(NUMBER, "That measure in the slow runs.", POSITIVE, required=True),
        "speed_loss": column(NUMBER, "Share of the speed lost: 0.08 is 8%.", required=True),
        "speed_loss_low": column(
            NUMBER, "Lower end of its 95% interval; for a forecast, 90%.", required=True
        ),
        "speed_loss_high": column(NUMBER, "Upper end of that interval.", required=True),
        "runs_before": column(WHOLE, "Runs behind expected; null for a forecast.", POSITIVE),
        "runs_after": column(WHOLE, "Runs behind measured.", POSITIVE, required=True),
        "last_normal_run_id": column(TEXT, "The run before the first slow one."),
        "last_normal_at": column(MOMENT, "Its start.", unit="UTC"),
        "first_slow_run_id": column(TEXT, "The first slow run.", required=True),
        "first_slow_at": column(MOMENT, "Its start.", unit="UTC"),
        "found_at": column(
            MOMENT,
            "Start of the run that proved it; for runs without a date, when their file was read.",
            unit="UTC",
        ),
        "recovered_at": column(MOMENT, "Start of a run that was back to normal.", unit="UTC"),
        "changed_with": column(NAMES, "What changed at the same time, as: name old → new."),
        "night_days": column(
            NUMBERS, "The nights behind speed_loss, counted from first_slow_at.", unit="days"
        ),
        "night_speeds": column(NUMBERS, "Each one's median speed, as a share of that before."),
    },
    key=["slowdown_id"],
)
