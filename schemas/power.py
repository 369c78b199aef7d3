"""The published tables on power caps, clocks and cooling."""

from trainrank.schemas.columns import (
    FLAG,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    borrow,
    column,
    table,
)
from trainrank.schemas.marts import RESULTS
from trainrank.schemas.rankings import RESULT_SCORES
from trainrank.schemas.regressions import EFFECT, MATCHED_PAIRS

POWER_SWEEPS = table(
    "power_sweeps",
    "One row per sweep and setting. A sweep is results that are alike but for cap, or for clock.",
    {
        "sweep_id": column(TEXT, "The sweep.", required=True),
        "lever": column(TEXT, "power_cap_w or clock_mhz: what it varies.", required=True),
        **borrow(RESULTS, "workload", "accelerator", "accelerator_count"),
        **borrow(RESULTS, "global_batch_size", "optimizer", "power_cap_w", "clock_mhz"),
        **borrow(RESULTS, "result_id", "run_count", "average_power_w"),
        **borrow(RESULT_SCORES, "job_minutes"),
        "job_energy_kj": column(
            NUMBER, "Measured energy for the job of job_minutes.", POSITIVE, unit="kJ"
        ),
        "slowdown": column(NUMBER, "Time over the highest setting's, less 1.", required=True),
        "slowdown_low": column(NUMBER, "Lower end of its 95% interval; null without repeats."),
        "slowdown_high": column(NUMBER, "Upper end of that interval."),
        "energy_saving": column(NUMBER, "Share of the highest setting's energy that it saves."),
        "energy_saving_low": column(NUMBER, "Lower end of its 95% interval; null without repeats."),
        "energy_saving_high": column(NUMBER, "Upper end of that interval."),
        "uncapped_count": column(WHOLE, "Like results that state no cap, and so are left out."),
        "is_pareto": column(FLAG, "No other setting beats it on both time and energy."),
        "is_lowest_energy": column(FLAG, "Whether it has the sweep's least energy."),
        "is_lowest_energy_time": column(FLAG, "Whether it has the least energy × time."),
    },
    key=["workload", "sweep_id", "result_id"],
)

POWER_EFFECTS = table(
    "power_effects",
    "One row per way of cooling, or stated power of one accelerator: its effect on the time of"
    " MLPerf results that match in workload, accelerator, count and round.",
    {
        "factor": column(TEXT, "cooling or stated_power_w.", required=True),
        "accelerator": column(TEXT, "The accelerator; null for all."),
        "level": column(TEXT, "The factor's value that effect is for.", required=True),
        "base_level": column(TEXT, "The value that it is set against.", required=True),
        **EFFECT,
        **borrow(MATCHED_PAIRS, "matches"),
    },
)
