"""Prints the health of one run's GPUs, or a line for each logged run."""

from trainrank.answers.gpus import GpuForecast, GpuHealth, GpuSummary
from trainrank.answers.health import Health, LoggedRun
from trainrank.cli.render.output import Cells, tell, write_cells, write_notes
from trainrank.text import figure, if_known

_MOST_RUNS = 20
_LEGEND = (
    "Error: on held-out samples. The cap keeps the upper end of the 95% interval under the limit;"
    " ? is beyond the power that was logged. Reached in: from cold."
    " Choose with --power and --limit."
)


def draw_health(answer: Health) -> None:
    if len(answer.runs) > 1:
        write_cells(
            map(_run_cells, answer.runs[:_MOST_RUNS]),
            text={"Run", "Faults"},
            clip=["Faults", "Run"],
        )
        return write_notes("For one of them: trainrank health RUN")
    shown = answer.runs[0].notable
    write_cells(map(gpu_cells, shown), text={"GPU", ""}, clip=["", "GPU"])
    forecasts = [_forecast_cells(gpu) for gpu in shown if gpu.expected_temp_c is not None]
    write_cells(forecasts, text={"GPU"}, clip=["GPU"])
    if len(shown) < len(answer.records):
        tell(f"Showing {len(shown)} of {len(answer.records):,} GPUs; --format csv has all.")
    return write_notes(*answer.findings, *[_LEGEND] * bool(forecasts))


def gpu_cells(gpu: GpuSummary) -> Cells:
    excess, faults = (gpu.excess_temp_c, gpu.faults) if isinstance(gpu, GpuHealth) else (None, "")
    return {
        "GPU": gpu.name,
        "°C": if_known(gpu.mean_temp_c, ".1f"),
        "Max": if_known(gpu.max_temp_c, ".0f"),
        "Excess": if_known(excess, "+.1f"),
        "W": if_known(gpu.mean_power_w, ".0f"),
        "MHz": if_known(gpu.mean_clock_mhz, ".0f"),
        "kJ": figure(gpu.energy_kj),
        "Idle": if_known(gpu.idle_share, ".0%"),
        "Capped": if_known(gpu.power_capped_share, ".0%"),
        "Thermal": if_known(gpu.thermal_throttled_share, ".0%"),
        "": faults,
    }


def _run_cells(run: LoggedRun) -> Cells:
    return {
        "Run": run.run_id,
        "GPUs": str(len(run.gpus)),
        "Max °C": if_known(run.max_temp_c, ".0f"),
        "kJ": if_known(run.energy_kj, ",.0f"),
        "Faults": "; ".join(f"GPU {gpu.name} {gpu.faults}" for gpu in run.faulty),
    }


def _forecast_cells(gpu: GpuForecast) -> Cells:
    cap, seconds = gpu.highest_cap_w, gpu.seconds_to_limit
    return {
        "GPU": gpu.name,
        "°C/100 W": _with_margin(gpu.rise_c_per_w, gpu.rise_high, ".1f", 100),
        "Lag s": figure(gpu.time_constant_s),
        "Error °C": f"{gpu.held_out_error_c:.1f}",
        "At W": f"{gpu.planned_power_w:.0f}",
        "Expect °C": _with_margin(gpu.expected_temp_c, gpu.expected_temp_high, ".0f"),
        f"Cap for {gpu.limit_c:g} °C": f"{cap:.0f} W{'?' * gpu.is_cap_extrapolated}"
        if cap
        else "none",
        "Reached in": "never" if seconds is None else f"{seconds:.0f} s",
    }


def _with_margin(value: float | None, high: float | None, style: str, scale: int = 1) -> str:
    return f"{scale * value:{style}} ±{scale * (high - value):{style}}" if value and high else ""
