"""Draws a ranking, or the list of workloads."""

from trainrank.answers.rank import Ranking
from trainrank.answers.rank_rows import RankedResult
from trainrank.answers.workloads import Workload, Workloads
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.submitters import proper_name
from trainrank.text import figure, if_known, joined

_TEXT = {"Rank", "Accelerator", "Submitter", "Priced at", "Settings"}
_UNBEATEN = "Unbeaten on time and GPU time"
_UNUSUAL = {"open": "open division", "preview": "preview", "research": "research"}


def speed_heading(workload: Workload) -> str:
    return f"{workload.unit.title()}/s" if workload.job else f"Minutes {workload.per_job}"


def draw_workloads(answer: Workloads) -> list[Part]:
    rows = [_workload_cells(row) for row in answer.records]
    return [Table(rows, text={"Workload", "What it is", "MLPerf rounds"}, total=answer.total)]


def _workload_cells(row: Workload) -> Cells:
    own = f"Yours, compared by {speed_heading(row).lower()}"
    return {
        "Workload": row.workload,
        "What it is": row.title or ("" if row.is_benchmark else own),
        "MLPerf rounds": "–".join(dict.fromkeys(filter(None, [row.first_round, row.last_round]))),
        "Results": f"{row.result_count:,}",
    }


def draw_ranking(answer: Ranking | Workloads) -> list[Part]:
    if isinstance(answer, Workloads):
        return draw_workloads(answer)
    return [
        Table([_cells(row, answer) for row in answer.records], text=_TEXT, total=answer.total),
        Table(
            [_evidence_cells(row) for row in answer.records],
            text={"Rank", "Result", "Availability", _UNBEATEN},
            title="The result behind each row",
        ),
    ]


def _cells(row: RankedResult, answer: Ranking) -> Cells:
    workload = answer.workload
    settings = {"Settings": joined(*row.settings_in_words(answer.varying))}
    return {
        "Rank": _place(row),
        "Accelerator": row.accelerator or "processors only",
        "Count": f"{row.accelerator_count:,}",
        speed_heading(workload): figure(row.speed),
        **_expense(row, workload),
        "Priced at": row.priced_by or "",
        **(_origin(row) if workload.is_benchmark else settings),
    }


def _place(row: RankedResult) -> str:
    return f"{row.tied_rank} (tied)" if row.tied_rank else str(row.rank)


def _origin(row: RankedResult) -> Cells:
    if not row.is_verified:
        return {"Submitter": joined("Yours (unverified)", row.provider or row.system), "Round": ""}
    remarks = (_UNUSUAL.get(word or "") for word in (row.division, row.availability))
    return {"Submitter": joined(proper_name(row.submitter), *remarks), "Round": row.round or ""}


def _expense(row: RankedResult, workload: Workload) -> Cells:
    per_job = f" {workload.per_job}" if workload.job else ""
    if row.objective == "cost":
        currency = f" ({row.currency})" if row.currency else ""
        return {f"Cost{per_job}{currency}": figure(row.score)}
    if row.objective == "energy":
        return {f"Energy{per_job} (kWh)": figure(row.energy_kwh)}
    if workload.job:
        return {f"{speed_heading(workload)} per GPU": figure(row.speed_per_accelerator)}
    return {"GPU-minutes": figure(row.accelerator_minutes)}


def _evidence_cells(row: RankedResult) -> Cells:
    availability = (row.availability or "").replace("on_premise", "on premises")
    return {
        "Rank": _place(row),
        "Result": row.result_id,
        "Runs": f"{row.run_count:,}",
        "Standard deviation": if_known(row.spread, ".1%"),
        "Results on this hardware": f"{row.result_count:,}",
        "Availability": availability if row.is_verified else "unverified",
        _UNBEATEN: "yes" if row.is_pareto else "no",
    }
