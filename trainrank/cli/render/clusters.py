"""Draws a workload's groups of similar results, and which variables matter."""

from trainrank.answers.clusters import Clusters, Importance, RankedCluster
from trainrank.answers.workloads import Workload, Workloads
from trainrank.cli.render.rank import draw_workloads
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import figure, if_known, joined

_SHARES = {"time": "Time", "efficiency": "GPU time"}
_SCORES = {
    "balanced": "Score, lower is better",
    "time": "Minutes",
    "efficiency": "GPU-minutes",
    "cost": "Cost",
    "energy": "Energy in kJ",
}


def draw_clusters(answer: Clusters | Workloads) -> list[Part]:
    if isinstance(answer, Workloads):
        return draw_workloads(answer)
    return [
        Table([_cells(row, answer.workload) for row in answer.records], text={"Group"}),
        Table(
            _share_rows(answer.importance),
            text={"Kind", "Variables that change together"},
            title="Each variable's share of the differences that can be explained (95% range)",
        ),
        Table(
            [_stability_cells(row) for row in answer.records if row.stability is not None],
            text={"Group", "Holds"},
            title="Whether each group forms again when the results are resampled",
        ),
    ]


def _cells(row: RankedCluster, workload: Workload) -> Cells:
    ends = f" ({figure(row.score_low)}–{figure(row.score_high)})" if row.score_low else ""
    return {
        "Rank": str(row.rank),
        "Group": row.cluster,
        "Results": f"{row.result_count:,}",
        f"Median minutes {workload.per_job}": figure(row.median_job_minutes),
        "Median GPU-minutes": figure(row.median_job_accelerator_minutes),
        f"{_SCORES[row.objective]} (95% range)": figure(row.score) + ends,
    }


def _share_rows(importance: list[Importance]) -> list[Cells]:
    rows: dict[str, Cells] = {}
    for row in importance:
        cells = {"Variables that change together": joined(*row.variable_names), "Kind": row.family}
        cells = rows.setdefault(row.variables, cells | dict.fromkeys(_SHARES.values(), ""))
        cells[_SHARES[row.outcome]] = f"{row.share:.0%} ({row.share_low:.0%}–{row.share_high:.0%})"
    return list(rows.values())


def _stability_cells(row: RankedCluster) -> Cells:
    return {
        "Group": row.cluster,
        "Overlap with itself": if_known(row.stability, ".0%"),
        "Holds": "yes" if row.is_stable else "no",
    }
