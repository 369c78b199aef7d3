"""Which GPUs ran hot or were throttled, and what to expect of them at another power."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trainrank.answers.answer import TypedAnswer
from trainrank.answers.gpus import GpuForecast
from trainrank.answers.options import Amount
from trainrank.answers.reader import Reader, question
from trainrank.errors import UserError, near_matches
from trainrank.models.diagnosis.thermal_forecast import ThermalModel
from trainrank.parsing import amounts
from trainrank.rows import fields_of, grouped
from trainrank.text import counted, figure, listed
from trainrank.units import BTU_PER_KWH, KJ_PER_KWH

_MOST_NAMED = 32
_THROTTLED = 0.01
# A model is too rough to act on if its rise may be this much larger.
_ROUGH = 1.25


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
        """The GPUs to name: all of a few, or else a few dozen with the faulty ones first."""
        is_few = len(self.gpus) <= _MOST_NAMED
        return self.gpus if is_few else sorted(self.gpus, key=lambda g: not g.faults)[:_MOST_NAMED]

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


@question
def health(
    data: Reader, run: str | None = None, *, power: Amount | None = None, limit: float = 83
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
    return Health(
        summary=_summary(runs),
        records=[gpu for one in runs for gpu in one.gpus],
        findings=[*_faults(runs[0]), *_outlook(runs[0])] if len(runs) == 1 else (),
        runs=sorted(runs, key=lambda one: not one.faulty),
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


def _summary(runs: list[LoggedRun]) -> str:
    if len(runs) > 1:
        return f"{sum(bool(run.faulty) for run in runs):,} of {len(runs):,} runs had a fault."
    (run,) = runs
    samples = counted(sum(gpu.sample_count for gpu in run.gpus), "sample")
    gpus = counted(len(run.gpus), "GPU")
    return f"{run.run_id}: {len(run.faulty):,} of {gpus} had a fault, in {samples}."


def _faults(run: LoggedRun) -> Iterator[str]:
    for gpu in run.notable:
        name = f"GPU {gpu.name}"
        if gpu.is_hot_spot:
            yield f"{name} is a hot spot: at equal power, {gpu.excess_temp_c:.0f} °C over peers."
        if gpu.is_straggler:
            lag = gpu.clock_deficit and f"its clock is {gpu.clock_deficit:.0%} below theirs"
            yield f"{name} holds the others back: {lag or 'it alone is throttled'}."
        if gpu.is_lost:
            yield f"{name} gave no reading for {figure(gpu.silent_s)} s, while others did."
        if gpu.is_cooling_worse:
            same = "" if gpu.host or gpu.device_id else ", if they were on this node"
            yield f"{name} is {gpu.warming_c:.0f} °C hotter than in its first runs{same}."
    for cause, shares in {
        "Heat": [(gpu.name, gpu.thermal_throttled_share) for gpu in run.notable],
        "A hardware slowdown": [(gpu.name, gpu.hardware_slowdown_share) for gpu in run.notable],
    }.items():
        if slowed := [name for name, share in shares if (share or 0) > _THROTTLED]:
            yield f"{cause} throttled GPU {listed(slowed)}."
    if not run.faulty:
        has_peers = any(gpu.peer_count for gpu in run.gpus)
        yield "No hot spot or straggler." if has_peers else "Hot spots need busy GPUs to compare."
    if (energy := run.energy_kj) is not None:
        assumed = ", if it was sampled every second" * any(g.is_interval_assumed for g in run.gpus)
        gap = max(gpu.gap_s or 0 for gpu in run.gpus)
        gaps = f", without {figure(gap)} s of gaps" if gap else ""
        used = f"{figure(energy)} kJ ({figure(energy / KJ_PER_KWH)} kWh)"
        yield f"The GPUs used {used}{gaps}{assumed}."


def _outlook(run: LoggedRun) -> Iterator[str]:
    modelled = (gpu for gpu in run.notable if gpu.expected_temp_c is not None)
    if rough := [g.name for g in modelled if (g.rise_high or 0) > _ROUGH * (g.rise_c_per_w or 0)]:
        yield (
            f"Do not act on the model of GPU {listed(rough)} yet: its rise is known too roughly."
            " Log a load that lasts until the temperature settles."
        )
    for reason, alike in grouped(run.gpus, lambda gpu: gpu.thermal_reason).items():
        names = listed([gpu.name for gpu in alike[:_MOST_NAMED]])
        if reason:
            which = "" if len(alike) == len(run.gpus) else f" for GPU {names}"
            yield f"A thermal model cannot be fitted{which}: {reason}."
    if watts := _total([gpu.planned_power_w for gpu in run.gpus]):
        heat = f"{figure(watts / 1000)} kW ({figure(watts / 1000 * BTU_PER_KWH)} BTU/h)"
        yield f"At {watts / len(run.gpus):.0f} W each, cooling must remove {heat} from the GPUs."
