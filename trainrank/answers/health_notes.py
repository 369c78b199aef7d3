"""The sentences of `health`: the faults, the forecast, and what to try next."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.gpus import GpuForecast
from trainrank.rows import grouped
from trainrank.text import counted, figure, first_few
from trainrank.units import BTU_PER_KWH, KJ_PER_KWH

if TYPE_CHECKING:
    from trainrank.answers.health import LoggedRun

FORECASTS = (
    "Each GPU's temperature is fitted to its power, and the fit's error is taken on samples that it"
    " has not seen. The highest cap keeps the top of the 95% interval under --limit."
)
_MOST_NAMED = 8
_THROTTLED = 0.01
# A model is too rough to act on if its rise may be this much larger.
_ROUGH = 1.25


def summary(runs: Sequence["LoggedRun"], *, is_planned: bool) -> str:
    run = runs[0]
    if runs[1:]:
        if not run.faulty:
            return f"No GPU showed a fault in any of your {len(runs):,} runs with telemetry."
        count = sum(bool(one.faulty) for one in runs)
        return (
            f"A GPU showed a fault in {count:,} of your {len(runs):,} runs with telemetry."
            f" In {run.run_id}, {_faults(run)[0]}."
        )
    gpus = counted(len(run.gpus), "GPU")
    if not run.faulty:
        found = f"In {run.run_id}, no fault was found on {gpus}."
    else:
        found = f"In {run.run_id}, {len(run.faulty):,} of {gpus} had a fault: {_faults(run)[0]}."
    return f"{found} {_outlook(run)}" if is_planned else found


def _faults(run: "LoggedRun") -> list[str]:
    """Each fault as a clause."""
    clauses = [f"GPU {gpu.name} {fault}" for gpu in run.faulty for fault in _faults_of(gpu)]
    for cause, shares in {
        "heat": [(gpu.name, gpu.thermal_throttled_share) for gpu in run.gpus],
        "a hardware slowdown": [(gpu.name, gpu.hardware_slowdown_share) for gpu in run.gpus],
    }.items():
        if slowed := [name for name, share in shares if (share or 0) > _THROTTLED]:
            clauses.append(f"GPU {first_few(slowed, _MOST_NAMED)} lost clock speed to {cause}")
    return clauses or [f"GPU {gpu.name} was throttled" for gpu in run.faulty]


def _faults_of(gpu: GpuForecast) -> Iterator[str]:
    if gpu.is_hot_spot:
        yield f"ran {gpu.excess_temp_c:.0f} °C hotter than the others at equal power"
    if gpu.is_straggler:
        lag = gpu.clock_deficit and f"with a clock {gpu.clock_deficit:.0%} below theirs"
        yield f"held the others back, {lag or 'as the only one throttled'}"
    if gpu.is_lost:
        yield f"gave no reading for {figure(gpu.silent_s)} s, while others did"
    if gpu.is_cooling_worse:
        same = "" if gpu.host or gpu.device_id else ", if they were on this node"
        yield f"ran {gpu.warming_c:.0f} °C hotter than in its first runs{same}"


def _outlook(run: "LoggedRun") -> str:
    if not run.modelled:
        return "This log is not enough to forecast the temperature at another power."
    gpu = run.modelled[0]
    limit = gpu.limit_c or 0
    if (gpu.expected_temp_high or 0) <= limit:
        side = "under"
    else:
        side = "over" if (gpu.expected_temp_low or 0) > limit else "too close to"
    return (
        f"At {gpu.planned_power_w:.0f} W, expect up to {gpu.expected_temp_c:.0f} °C on GPU"
        f" {gpu.name} (95% interval {gpu.expected_temp_low:.0f}–{gpu.expected_temp_high:.0f}),"
        f" which is {side} the limit of {limit:g} °C."
    )


def findings(runs: Sequence["LoggedRun"], *, is_planned: bool) -> Iterator[str]:
    samples = counted(sum(gpu.sample_count for run in runs for gpu in run.gpus), "sample")
    alone = sum(not any(gpu.peer_count for gpu in run.gpus) for run in runs)
    lacking = f"In {counted(alone, 'run')}, no" if runs[1:] else "No"
    unseen = f" {lacking} two GPUs were busy together, so a hot or slow one would not stand out."
    yield f"Based on {samples}.{unseen * bool(alone)}"
    if runs[1:]:
        return
    (run,) = runs
    if is_planned:
        yield from _unfitted(run)
        yield from _cooling(run)
    if more := _faults(run)[bool(run.faulty) :]:
        rest = [f"{len(more) - 3:,} more"] * (len(more) > 3)
        yield f"Also: {'; '.join([*more[:3], *rest])}."
    yield from _energy(run)
    if not is_planned:
        yield from _cooling(run)
        yield from doubts(run)
        yield from _unfitted(run)
    yield from (f"{fault}." for fault in more[3:])


def doubts(run: "LoggedRun") -> list[str]:
    rough = [g.name for g in run.modelled if (g.rise_high or 0) > _ROUGH * (g.rise_c_per_w or 0)]
    return [
        f"The forecast for GPU {first_few(rough, _MOST_NAMED)} is too rough to act on. Log a load"
        " that lasts until the temperature settles."
    ] * bool(rough)


def _unfitted(run: "LoggedRun") -> Iterator[str]:
    for reason, alike in grouped(run.gpus, lambda gpu: gpu.thermal_reason).items():
        names = first_few([gpu.name for gpu in alike], _MOST_NAMED)
        if reason:
            which = "" if len(alike) == len(run.gpus) else f" for GPU {names}"
            yield f"There is no forecast of temperature{which}: {reason}."


def _energy(run: "LoggedRun") -> Iterator[str]:
    if (energy := run.energy_kj) is not None:
        assumed = ", if it was sampled every second" * any(g.is_interval_assumed for g in run.gpus)
        gap = max(gpu.gap_s or 0 for gpu in run.gpus)
        gaps = f", not counting {figure(gap)} s of gaps in the log" if gap else ""
        used = f"{figure(energy)} kJ ({figure(energy / KJ_PER_KWH)} kWh)"
        yield f"The GPUs used {used}{gaps}{assumed}."


def _cooling(run: "LoggedRun") -> Iterator[str]:
    if watts := run.planned_power_w:
        heat = f"{figure(watts / 1000)} kW ({figure(watts / 1000 * BTU_PER_KWH)} BTU/h)"
        yield f"At {watts / len(run.gpus):.0f} W each, cooling must remove {heat} from the GPUs."


def next_steps(runs: Sequence["LoggedRun"], power_w: float | None) -> list[NextStep]:
    run = runs[0]
    if runs[1:]:
        power = ["--power", f"{power_w:g}W"] if power_w else []
        return [next_step("To see each GPU of the first", "health", run.run_id, *power)]
    steps = [next_step("To check the host's settings, run this on it", "diagnose")]
    if run.modelled and not power_w:
        planned = f"{run.modelled[0].planned_power_w:.0f}W"
        purpose = "To forecast temperatures at this or another power"
        steps.append(next_step(purpose, "health", run.run_id, "--power", planned))
    return steps
