"""Prints a ranking, or the list of workloads."""

from trainrank.answers.rank import RankedResult, Ranking
from trainrank.answers.workloads import Workload, Workloads
from trainrank.cli.render.output import Cells, tell, write_cells, write_notes
from trainrank.text import figure, if_known, joined
from trainrank.units import KJ_PER_KWH

SPEED_HEADINGS = {
    "minutes": "Minutes",
    "tokens_per_second": "Tokens/s",
    "samples_per_second": "Samples/s",
}
_SETTING_STYLES = {
    "power_cap_w": "{:g} W",
    "clock_mhz": "{:g} MHz",
    "global_batch_size": "batch {}",
    "micro_batch_size": "micro {}",
    "tensor_parallel": "tp {}",
    "pipeline_parallel": "pp {}",
    "framework_version": "v{}",
    "cuda_version": "CUDA {}",
}


def draw_workloads(answer: Workloads) -> None:
    write_cells(
        map(_workload_cells, answer.records), text={"Workload", "Trains", "Rounds"}, clip=["Trains"]
    )


def _workload_cells(row: Workload) -> Cells:
    return {
        "Workload": row.workload,
        "Trains": row.title or ("" if row.is_benchmark else f"(compared by {row.measure})"),
        "Rounds": "–".join(dict.fromkeys([row.first_round or "own", row.last_round or "own"])),
        "Results": str(row.result_count),
    }


def draw_ranking(answer: Ranking | Workloads) -> None:
    if isinstance(answer, Workloads):
        return draw_workloads(answer)
    rows = answer.records
    write_cells(
        (_cells(row, answer) for row in rows),
        text={"#", "Accelerator", "Offered", "By", "At", "Settings"},
        clip=["By", "Settings", "At", "Accelerator"],
    )
    has_noise = any(row.relative_error is not None for row in rows)
    ties = (
        "= Tied within run-to-run noise."
        if has_noise
        else "No run was repeated, so ties are unknown."
    )
    legend = (
        f"{ties} * Nothing beats it on both time and accelerator time. Of: results on this"
        f" accelerator and count{'' if answer.has_every_result else '; the best is shown'}."
    )
    write_notes(legend, *answer.findings, *answer.notices)
    if len(rows) < answer.total:
        tell(f"Showing {len(rows)} of {answer.total}; trainrank rank takes --top N for more.")
    return None


def _cells(row: RankedResult, answer: Ranking) -> Cells:
    place = f"{row.tied_rank}=" if row.tied_rank else str(row.rank)
    values = ((name, getattr(row, name)) for name in answer.varying)
    settings = (_SETTING_STYLES.get(name, "{}").format(v) for name, v in values if v is not None)
    return {
        "#": place + "*" * row.is_pareto,
        "Accelerator": row.accelerator or "processors only",
        "Count": f"{row.accelerator_count:,}",
        SPEED_HEADINGS[row.measure]: figure(row.speed),
        "±sd": if_known(row.spread, ".1%"),
        **_expense(row),
        **(_origin(row) if answer.workload.is_benchmark else {"Settings": joined(*settings)}),
        "At": row.priced_by or "",
        "Of": str(row.result_count),
    }


def _origin(row: RankedResult) -> Cells:
    offered = (row.availability or "").replace("on_premise", "on-prem")
    offered = "open" if row.division == "open" else offered[:9]
    return {
        "Round": row.round or "own",
        "Offered": offered if row.is_verified else "unverified",
        "By": "" if row.priced_by else row.submitter or row.provider or row.system or "",
    }


def _expense(row: RankedResult) -> Cells:
    if row.objective == "cost":
        return {"Cost": figure(row.score)}
    if row.objective == "energy":
        return {"kWh": figure(row.score / KJ_PER_KWH)}
    if row.measure != "minutes":
        return {"Each": figure(row.speed / row.accelerator_count)}
    return {"Acc-min": figure(row.accelerator_minutes)}
