"""Prints a workload's clusters, and which variables matter."""

from trainrank.answers.clusters import Clusters, RankedCluster
from trainrank.answers.workloads import Workloads
from trainrank.cli.render.output import Cells, write_cells, write_notes
from trainrank.cli.render.rank import draw_workloads
from trainrank.text import figure, if_known


def draw_clusters(answer: Clusters | Workloads) -> None:
    if isinstance(answer, Workloads):
        return draw_workloads(answer)
    write_cells(map(_cells, answer.records), text={"Cluster"}, clip=["Cluster"])
    shares: dict[str, Cells] = {}
    for row in answer.importance:
        cells = {"Family": row.family, "Time": "", "Efficiency": "", "Variables": row.variables}
        share = f"{row.share:.0%} ({100 * row.share_low:.0f}–{100 * row.share_high:.0f})"
        shares.setdefault(row.variables, cells)[row.outcome.title()] = share
    title = "What goes with time and efficiency: shares of permutation importance (95% interval)"
    write_cells(shares.values(), text={"Family", "Variables"}, clip=["Variables"], title=title)
    legend = (
        "Minutes are the medians of a cluster's results. Stable: its overlap with itself in"
        " resamples; under 0.6 it is not to be relied on."
    )
    return write_notes(legend, *answer.findings)


def _cells(row: RankedCluster) -> Cells:
    ends = f"{figure(row.score_low)}–{figure(row.score_high)}"
    return {
        "#": str(row.rank),
        "Cluster": row.cluster,
        "Results": str(row.result_count),
        "Minutes": figure(row.median_job_minutes),
        "Acc-min": figure(row.median_job_accelerator_minutes),
        "Score (95%)": ends if row.score_low else f"about {figure(row.score)}",
        "Stable": if_known(row.stability, ".2f"),
    }
