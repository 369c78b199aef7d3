"""The measures by which a workload's results compare, and the job that each one stands for.

sql/features/measured_results.sql gives every result its minutes for that job.
"""

from trainrank.rows import Row

SPEED_HEADINGS = {
    "minutes": "Minutes",
    "tokens_per_second": "Tokens/s",
    "samples_per_second": "Samples/s",
}
JOB_SIZES = {"tokens_per_second": 1e9, "samples_per_second": 1e6}
JOBS = {"tokens_per_second": "billion tokens", "samples_per_second": "million samples"}
KJ_PER_KWH = 3600
BTU_PER_KWH = 3412.14


def job_minutes(run: Row, measure: str) -> float | None:
    size, value = JOB_SIZES.get(measure), run[measure]
    return (size / 60 / value if size else float(value)) if value else None


def job_rate(minutes: float, measure: str) -> float:
    """The tokens or samples per second at which the job takes that long."""
    return JOB_SIZES[measure] / 60 / minutes
