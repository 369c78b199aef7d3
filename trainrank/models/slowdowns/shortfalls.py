"""Finds the results that lie well below the forecast for their model, hardware and layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from trainrank.models.transformer.candidates import is_possible, is_sensible
from trainrank.models.transformer.forecasts import Fitted, Forecast, OwnRun
from trainrank.models.transformer.job import Job
from trainrank.models.transformer.search import best_estimates

# A result falls short below this share of the low end of the forecast's 90% interval, which by
# itself one sound run in twenty would miss.
CLEAR_MARGIN = 0.75


@dataclass(frozen=True, kw_only=True)
class CheckedResult(OwnRun):
    """A row of checked_results."""

    measured_accelerator: str
    run_count: int
    first_run_id: str
    first_started_at: datetime | None
    last_started_at: datetime | None
    found_at: datetime | None
    # The speed of its latest run over its own.
    last_run_ratio: float


def shortfalls(
    results: Sequence[CheckedResult], fitted: Fitted
) -> Iterator[tuple[CheckedResult, Forecast]]:
    """`fitted` must have no run of the team's, since slow runs would vouch for each other."""
    # Left open, the search would take FP8, which a team that uses it would have stated.
    jobs = [replace(r, precision=r.precision or "bf16").job(fitted.chips) for r in results]
    forecasts = _forecasts(list(dict.fromkeys(jobs)), fitted)
    for result, job in zip(results, jobs, strict=True):
        forecast = forecasts.get(job)
        if forecast and result.tokens_per_second(job) < CLEAR_MARGIN * forecast.low:
            yield result, forecast


def _forecasts(jobs: list[Job], fitted: Fitted) -> dict[Job, Forecast]:
    """Without the jobs whose stated layout or batch the search cannot keep."""
    found = filter(None, best_estimates(jobs, fitted.constants))
    kept = [e for e in found if is_possible(e.job, e.layout) and is_sensible(e.job, e.layout)]
    return {forecast.estimate.job: forecast for forecast in fitted.forecasts(kept)}
