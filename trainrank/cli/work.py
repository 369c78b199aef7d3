"""How much to train on: what --tokens or --samples says, or else as much as the runs did."""

from dataclasses import dataclass

from trainrank.errors import UserError
from trainrank.measures import JOB_SIZES
from trainrank.parsing import amounts
from trainrank.rows import Row
from trainrank.text import abbreviated
from trainrank.warehouse.publications import Publication

_USUAL_WORK = """
    select median(results.minutes / scores.job_minutes) as jobs
    from results inner join result_scores as scores using (result_id, workload)
    where workload = $workload and objective = 'time'
"""


@dataclass(frozen=True)
class Work:
    """How many of the workload's standard jobs to train on, and that in words."""

    jobs: float
    description: str
    is_stated: bool


def find_work(
    publication: Publication, workload: Row, tokens: str | None, samples: str | None
) -> Work:
    name, measure = workload["workload"], workload["measure"]
    unit = measure.removesuffix("_per_second")
    for option, typed in (("tokens", tokens), ("samples", samples)):
        if typed and option != unit:
            advice = f"Use --{unit}" if measure in JOB_SIZES else "Predictions are for that job"
            raise UserError(
                f"--{option} does not apply: {name} is measured in {measure}. {advice}."
            )
    if measure not in JOB_SIZES:
        return Work(1, "to its target" if workload["is_benchmark"] else "as in your runs", True)
    if typed := tokens or samples:
        size = amounts.amount(f"--{unit}", typed)
        return Work(size / JOB_SIZES[measure], f"on {abbreviated(size)} {unit}", True)
    jobs = publication.rows(_USUAL_WORK, {"workload": name})[0]["jobs"]
    usual = abbreviated((jobs or 1) * JOB_SIZES[measure])
    return Work(jobs or 1, f"on {usual} {unit}" + ", as in your runs" * bool(jobs), bool(jobs))
