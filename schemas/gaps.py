"""Schema of the published speed gaps between results on equal hardware."""

from trainrank.schemas.columns import (
    FLAG,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    borrow,
    column,
    one_of,
    table,
)
from trainrank.schemas.marts import RESULTS
from trainrank.schemas.rankings import RESULT_SCORES

STACK_GAPS = table(
    "stack_gaps",
    "One row per result that trails its peers, or that its submitter also ran in an earlier round,"
    " on the same workload, accelerator and count.",
    {
        "kind": column(
            TEXT,
            "underperformer or software_gain.",
            one_of("underperformer", "software_gain"),
            required=True,
        ),
        **borrow(RESULTS, "workload", "accelerator", "accelerator_count", "result_id", "round"),
        **borrow(RESULTS, "submitter", "system", "provider"),
        **borrow(RESULT_SCORES, "job_minutes"),
        "reference_result_id": column(
            TEXT, "Its median peer, or the submitter's best of the round before.", required=True
        ),
        "reference_round": column(TEXT, "The reference's round."),
        "reference_job_minutes": column(NUMBER, "Its job_minutes.", POSITIVE, unit="min"),
        "peer_count": column(WHOLE, "Results that the reference was chosen from.", POSITIVE),
        "gap": column(NUMBER, "Its time over the reference's, less 1.", required=True),
        "gap_low": column(NUMBER, "Lower end of its 95% interval, from run-to-run noise."),
        "gap_high": column(NUMBER, "Upper end of that interval."),
        "exceeds_noise": column(FLAG, "Whether that interval excludes zero."),
        "throughput_gap": column(NUMBER, "The gap that throughput alone would make."),
        "convergence_gap": column(NUMBER, "The rest: the work needed to reach the target."),
        "differences": column(TEXT, "Stated settings that differ, as reference → result."),
    },
    key=["kind", "workload", "result_id"],
)
