"""Which GPUs ran hot or were throttled, and what to expect of them at another power."""

from dataclasses import dataclass, replace

from trainrank.answers import health_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.gpus import GpuForecast
from trainrank.answers.options import Amount
from trainrank.answers.reader import Reader, question
from trainrank.errors import UserError, near_matches
from trainrank.models.diagnosis.thermal_forecast import ThermalModel
from trainrank.parsing import amounts
from trainrank.rows import fields_of, grouped

_USUAL_LIMIT_C = 83


@dataclass(frozen=True)
class LoggedRun:
    """A run that has telemetry, with its GPUs."""

    run_id: str
    gpus: list[GpuForecast]

    @property
    def faulty(self) -> list[GpuForecast]:
        return [gpu for gpu in self.gpus if gpu.faults]

    @property
    def notable(self) -> list[GpuForecast]:
        """All its GPUs, with the faulty ones first."""
        return sorted(self.gpus, key=lambda gpu: not gpu.faults)

    @property
    def modelled(self) -> list[GpuForecast]:
        """The GPUs that have a forecast, the hottest first."""
        known = (gpu for gpu in self.gpus if gpu.expected_temp_c is not None)
        return sorted(known, key=lambda gpu: -(gpu.expected_temp_c or 0))

    @property
    def planned_power_w(self) -> float | None:
        return _total([gpu.planned_power_w for gpu in self.gpus])

    @property
    def max_temp_c(self) -> float | None:
        return max(filter(None, (gpu.max_temp_c for gpu in self.gpus)), default=None)

    @property
    def energy_kj(self) -> float | None:
        return _total([gpu.energy_kj for gpu in self.gpus])


@dataclass(frozen=True, kw_only=True, repr=False)
class Health(TypedAnswer[GpuForecast]):
    """The answer of `health`: a row per GPU, with findings if it is of a single run.

    In `runs`, those with a fault come first.
    """

    runs: list[LoggedRun]
    # Whether a power or a limit was given, so that the forecast is what was asked for.
    is_planned: bool


@question
def health(
    data: Reader,
    run: str | None = None,
    *,
    power: Amount | None = None,
    limit: float = _USUAL_LIMIT_C,
) -> Health:
    """Judges each logged GPU, and forecasts its temperature at `power` against `limit` in °C."""
    power_w = None if power is None else amounts.watts("--power", str(power))
    if not (isinstance(limit, int | float) and 1 <= limit <= 150):
        raise UserError(f'--limit is "{limit}"; expected 1 to 150 °C.')
    by_run = grouped(data.rows(GpuForecast, "gpus"), lambda gpu: gpu.run_id)
    if not by_run:
        raise UserError(
            "There is no telemetry yet. Log some with nvidia-smi --query-gpu=timestamp,index,"
            "temperature.gpu,power.draw,utilization.gpu,clocks.sm,clocks_event_reasons.active"
            " --format=csv -l 1 > gpus.csv, then: trainrank add gpus.csv --set run_id=NAME"
        )
    if run is not None and run not in by_run:
        raise UserError(f'There is no telemetry of a run "{run}". {near_matches(run, by_run)}')
    runs = [
        LoggedRun(name, [_forecast(gpu, power_w, float(limit)) for gpu in gpus])
        for name, gpus in by_run.items()
        if run in (None, name)
    ]
    ordered = sorted(runs, key=lambda one: not one.faulty)
    is_planned = power_w is not None or limit != _USUAL_LIMIT_C
    return Health(
        summary=health_notes.summary(ordered, is_planned=is_planned),
        records=[gpu for one in runs for gpu in one.gpus],
        findings=list(health_notes.findings(ordered, is_planned=is_planned)),
        doubts=health_notes.doubts(runs[0]) if is_planned and len(runs) == 1 else (),
        diagnostics=[health_notes.FORECASTS] * bool(len(runs) == 1 and runs[0].modelled),
        next_steps=health_notes.next_steps(ordered, power_w),
        runs=ordered,
        is_planned=is_planned,
    )


def _forecast(gpu: GpuForecast, power_w: float | None, limit_c: float) -> GpuForecast:
    """Adds a GPU's forecast at the planned power, or else at its cap or its busy power."""
    watts = power_w or gpu.power_cap_w or gpu.busy_power_w
    if watts and gpu.rise_c_per_w:
        model = ThermalModel(**fields_of(gpu, ThermalModel))
        gpu = replace(gpu, **vars(model.forecast(watts, limit_c)))
    return replace(gpu, planned_power_w=watts, limit_c=limit_c)


def _total(values: list[float | None]) -> float | None:
    return None if None in values else sum(filter(None, values))
