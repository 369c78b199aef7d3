"""The published tables on parallel layouts."""

from trainrank.schemas.columns import (
    NOT_NEGATIVE,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    borrow,
    column,
    one_of,
    optional,
    table,
)
from trainrank.schemas.marts import RESULTS
from trainrank.schemas.power import POWER_EFFECTS, POWER_SWEEPS
from trainrank.schemas.rankings import RESULT_SCORES
from trainrank.schemas.regressions import EFFECT

CHOICES = (
    *("tensor_parallel", "pipeline_parallel", "context_parallel", "expert_parallel"),
    *("sharding", "micro_batch_size", "activation_checkpointing"),
)

PARALLEL_LAYOUTS = table(
    "parallel_layouts",
    "One row per layout that a team tried, failed ones too, and per workload, accelerator and"
    " count of MLPerf's, its fastest result that logged a layout.",
    {
        "group_id": column(TEXT, "The layouts that are ranked together.", required=True),
        **borrow(RESULTS, "source"),
        **borrow(RESULTS, "workload", "accelerator", "accelerator_count"),
        "setup": column(TEXT, "What else the group shares, such as provider and precision."),
        "layout_id": column(TEXT, "Its result_id, or what that would be.", required=True),
        **optional(borrow(RESULTS, "result_id", "round", "submitter", "run_count")),
        **borrow(RESULTS, *CHOICES, "global_batch_size"),
        "data_parallel": column(WHOLE, "As stated, or the count over the other degrees.", POSITIVE),
        "outcome": column(
            TEXT,
            "success if any run succeeded, else out_of_memory or failed.",
            one_of("success", "out_of_memory", "failed"),
            required=True,
        ),
        "failed_count": column(WHOLE, "Its runs that failed.", NOT_NEGATIVE),
        "rank": column(WHOLE, "In its group, by the workload's measure or else MFU.", POSITIVE),
        "relative_speed": column(NUMBER, "Its speed over that of the group's first.", POSITIVE),
        **borrow(RESULT_SCORES, "relative_error"),
        **borrow(RESULTS, "minutes", "samples_per_second", "tokens_per_second", "mfu"),
        **borrow(POWER_SWEEPS, "job_energy_kj"),
        "temp_spread_c": column(NUMBER, "Hottest less coolest GPU while busy.", unit="°C"),
    },
    key=["group_id", "layout_id"],
)

LAYOUT_EFFECTS = table(
    "layout_effects",
    "One row per group of layouts and value of a choice: its effect on speed, over the pairs of"
    " layouts that differ in no other choice.",
    {
        **borrow(PARALLEL_LAYOUTS, "group_id", "workload"),
        "choice": column(TEXT, "A column of parallel_layouts.", required=True),
        **borrow(POWER_EFFECTS, "level", "base_level"),
        **EFFECT,
        "matches": column(WHOLE, "Pairs behind the effect.", NOT_NEGATIVE, required=True),
        "layout_count": column(WHOLE, "Layouts with this value.", POSITIVE, required=True),
        "out_of_memory_count": column(WHOLE, "Those that ran out of memory.", required=True),
    },
    key=["group_id", "choice", "level"],
)
