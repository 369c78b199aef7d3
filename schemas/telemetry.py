"""What is kept of a GPU's telemetry, and what is published about its health."""

from trainrank.schemas.columns import (
    FLAG,
    MOMENT,
    NOT_NEGATIVE,
    NUMBER,
    NUMBERS,
    POSITIVE,
    SHARE,
    TEXT,
    WHOLE,
    borrow,
    column,
    optional,
    table,
)
from trainrank.schemas.marts import FROM_SOURCE, RESULTS, RUNS

_SUMMARY = {
    "run_id": column(TEXT, "The run as it was named, or else the log's file.", required=True),
    **borrow(RUNS, "file"),
    "host": column(TEXT, "The node, if the log or its options name it."),
    "gpu": column(WHOLE, "The GPU's index, or else its turn in the log.", required=True),
    "device_id": column(TEXT, "Its UUID or bus id."),
    "accelerator": column(TEXT, "Its model, as the log or its run names it."),
    "sample_count": column(WHOLE, "Samples read.", POSITIVE, required=True),
    "started_at": column(MOMENT, "The first sample; without a zone, as if UTC.", unit="UTC"),
    "duration_s": column(NUMBER, "From the first sample to the last.", NOT_NEGATIVE, unit="s"),
    "gap_s": column(NUMBER, "The part of it without samples.", NOT_NEGATIVE, unit="s"),
    "is_interval_assumed": column(FLAG, "Whether times rest on dmon's default of one second."),
    "energy_kj": column(NUMBER, "Power integrated over time, without the gaps.", unit="kJ"),
    **{
        f"{kind}_{name}": column(NUMBER, f"{subject}, {meaning}.", unit=unit)
        for name, subject, unit in (
            ("temp_c", "Temperature", "°C"),
            ("power_w", "Power", "W"),
            ("clock_mhz", "SM clock", "MHz"),
        )
        for kind, meaning in (
            ("mean", "on average"),
            ("busy", "on average while at least half utilised"),
        )
    },
    "max_temp_c": column(NUMBER, "Highest temperature.", unit="°C"),
    "max_memory_temp_c": column(NUMBER, "Highest memory temperature.", unit="°C"),
    "max_power_w": column(NUMBER, "Highest power.", unit="W"),
    "power_cap_w": column(NUMBER, "Highest power limit logged.", unit="W"),
    "idle_share": column(NUMBER, "Share of time below 5% utilisation.", SHARE),
    "power_capped_share": column(NUMBER, "Share of time held back by the power cap.", SHARE),
    "thermal_throttled_share": column(NUMBER, "Share of time held back by heat.", SHARE),
    "hardware_slowdown_share": column(
        NUMBER, "Share of time that hardware cut the clock, as a power brake does.", SHARE
    ),
}

TELEMETRY_GPUS = table(
    "telemetry_gpus",
    "One row per log and GPU.",
    {
        **_SUMMARY,
        "trace_s": column(NUMBERS, "Times of the stretch in which power varied most.", unit="s"),
        "trace_w": column(NUMBERS, "Power at those times.", unit="W"),
        "trace_c": column(NUMBERS, "Temperature at those times.", unit="°C"),
    },
)

GPU_HEALTH = table(
    "gpu_health",
    "One row per run and GPU that has telemetry, and per log where a run has several.",
    {
        **_SUMMARY,
        **optional(borrow(RESULTS, "result_id", "workload")),
        "peer_count": column(WHOLE, "Other busy GPUs of its model and node.", NOT_NEGATIVE),
        "excess_temp_c": column(
            NUMBER, "How much hotter than its median peer, at equal power.", unit="°C"
        ),
        "is_hot_spot": column(FLAG, "Whether that is a fault; null without peers."),
        "clock_deficit": column(NUMBER, "How far its busy clock is below theirs, as a fraction."),
        "is_straggler": column(FLAG, "Whether it holds the others back; null if unknown."),
        "is_throttled": column(FLAG, "Whether heat or hardware cut its clock over 5% of the time."),
        "silent_s": column(NUMBER, "How much less time it reported than its node.", unit="s"),
        "is_lost": column(FLAG, "Whether that is over 30 s, and a tenth of the log."),
        "warming_c": column(
            NUMBER, "How much hotter than in its first runs at a like power.", unit="°C"
        ),
        "is_cooling_worse": column(FLAG, "Whether that is 5 °C or more."),
        "ambient_c": column(NUMBER, "Thermal model: the temperature at no power.", unit="°C"),
        "rise_c_per_w": column(NUMBER, "Thermal model: steady rise per watt.", unit="°C/W"),
        "rise_low": column(NUMBER, "Lower end of its 95% interval.", unit="°C/W"),
        "rise_high": column(NUMBER, "Upper end of that interval.", unit="°C/W"),
        "time_constant_s": column(NUMBER, "Thermal model: time to 63% of a rise.", unit="s"),
        "time_constant_low": column(NUMBER, "Lower end of its 95% interval.", unit="s"),
        "time_constant_high": column(NUMBER, "Upper end of that interval.", unit="s"),
        "held_out_error_c": column(NUMBER, "Root mean square error on held-out points.", unit="°C"),
        "fitted_points": column(WHOLE, "Points, of a second or more, behind the model."),
        "fitted_power_w": column(NUMBER, "Their mean power.", unit="W"),
        "thermal_reason": column(TEXT, "Why there is no model, if there is none."),
        **FROM_SOURCE,
    },
)
