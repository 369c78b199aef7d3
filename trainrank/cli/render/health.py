"""Draws the health of one run's GPUs, or a line for each logged run."""

from trainrank.answers.gpus import GpuForecast, GpuSummary
from trainrank.answers.health import Health, LoggedRun
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import figure, first_few, if_known

_TEXT = {"Run", "GPU", "Faults"}


def draw_health(answer: Health) -> list[Part]:
    if len(answer.runs) > 1:
        return [Table(list(map(_run_cells, answer.runs)), _TEXT)]
    (run,) = answer.runs
    is_planned = answer.is_planned and bool(run.modelled)
    logged = Table(list(map(_logged_cells, run.notable)), _TEXT, "As logged" * is_planned)
    forecasts = Table(
        list(map(_forecast_cells, run.modelled)), _TEXT, "Forecast temperatures" * (not is_planned)
    )
    return [
        *([forecasts, logged] if is_planned else [logged, forecasts]),
        Table(list(map(load_cells, run.notable)), _TEXT, "Each GPU's energy and use of its time"),
        Table(list(map(_model_cells, run.modelled)), _TEXT, "How each GPU warms with its power"),
    ]


def gpu_cells(gpu: GpuSummary) -> Cells:
    return {
        "GPU": gpu.name,
        "Mean (°C)": if_known(gpu.mean_temp_c, ".1f"),
        "Highest (°C)": if_known(gpu.max_temp_c, ".0f"),
        "Power (W)": if_known(gpu.mean_power_w, ".0f"),
        "Clock (MHz)": if_known(gpu.mean_clock_mhz, ".0f"),
    }


def load_cells(gpu: GpuSummary) -> Cells:
    return {
        "GPU": gpu.name,
        "Energy (kJ)": figure(gpu.energy_kj),
        "Idle": if_known(gpu.idle_share, ".0%"),
        "At its power cap": if_known(gpu.power_capped_share, ".0%"),
        "Throttled by heat": if_known(gpu.thermal_throttled_share, ".0%"),
    }


def _logged_cells(gpu: GpuForecast) -> Cells:
    excess = if_known(gpu.excess_temp_c, "+.1f").replace("-", "−")
    return gpu_cells(gpu) | {"Over the others (°C)": excess, "Faults": gpu.faults}


def _run_cells(run: LoggedRun) -> Cells:
    return {
        "Run": run.run_id,
        "GPUs": str(len(run.gpus)),
        "Highest (°C)": if_known(run.max_temp_c, ".0f"),
        "Energy (kJ)": if_known(run.energy_kj, ",.0f"),
        "Faults": first_few([f"GPU {g.name} ({g.faults})" for g in run.faulty], 2) or "none",
    }


def _forecast_cells(gpu: GpuForecast) -> Cells:
    seconds, ends = (
        gpu.seconds_to_limit,
        f"{gpu.expected_temp_low:.0f}–{gpu.expected_temp_high:.0f}",
    )
    cap = if_known(gpu.highest_cap_w, ".0f") or "none"
    return {
        "GPU": gpu.name,
        "Power (W)": f"{gpu.planned_power_w:.0f}",
        "Expected °C (95% interval)": f"{gpu.expected_temp_c:.0f} ({ends})",
        f"Highest cap for {gpu.limit_c:g} °C (W)": cap
        + " (extrapolated)" * gpu.is_cap_extrapolated,
        "From cold to the limit": "never" if seconds is None else f"{seconds:.0f} s",
    }


def _model_cells(gpu: GpuForecast) -> Cells:
    rise, high = gpu.rise_c_per_w or 0, gpu.rise_high or 0
    return {
        "GPU": gpu.name,
        "Rise per 100 W (°C)": f"{100 * rise:.1f} ±{100 * (high - rise):.1f}",
        "Time constant (s)": figure(gpu.time_constant_s),
        "Error on unseen samples (°C)": f"{gpu.held_out_error_c:.1f}",
    }
