"""trainrank clusters: the two stages before the ranking of single configurations."""

from trainrank.cli.output import Format, paragraph, write_records, write_table
from trainrank.cli.rank import Objective
from trainrank.cli.workloads import find_workload
from trainrank.errors import UserError
from trainrank.measures import JOBS
from trainrank.rows import Row
from trainrank.text import counted, figure, if_known
from trainrank.warehouse.publications import Publication

_CLUSTERS = """
    select ranked.*, clusters.* exclude (workload, cluster, result_count)
    from ranked_clusters as ranked inner join clusters using (workload, cluster)
    where workload = $workload and objective = $objective
    order by rank
"""
_IMPORTANCE = "from feature_importance where workload = $workload order by outcome desc, share desc"


def show_clusters(publication: Publication, typed: str, by: Objective, output: Format) -> None:
    workload = find_workload(publication, typed)
    name = workload["workload"]
    clusters = publication.rows(_CLUSTERS, {"workload": name, "objective": by.value})
    if not clusters:
        raise UserError(f"{name} has no cluster to rank by {by}; see trainrank rank --by {by}.")
    if output != Format.TABLE:
        write_records(output, list(clusters[0]), clusters)
        return
    _write_importance(name, publication.rows(_IMPORTANCE, {"workload": name}))
    print()
    job = f"; times are for a {JOBS[workload['measure']]}" if workload["measure"] in JOBS else ""
    paragraph(f"Clusters by {by} score, with the medians of their results{job}")
    print()
    _write_clusters(clusters)


def _write_importance(workload: str, rows: list[Row]) -> None:
    if not rows or rows[0]["reason"]:
        reason = rows[0]["reason"] if rows else "no variable differs between its results"
        paragraph(f"What matters for {workload} cannot be told: {reason}.")
        return
    paragraph(
        f"What goes with time and efficiency on {workload}: {rows[0]['observations']:,} results"
        f" in {counted(rows[0]['configurations'], 'configuration')}"
    )
    print()
    shares: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        total = sum(max(r["importance"], 0) for r in rows if r["outcome"] == row["outcome"]) or 1
        low, high = (max(row[f"importance_{end}"], 0) / total for end in ("low", "high"))
        cell = f"{row['share']:.0%} ({100 * low:.0f}–{100 * min(high, 1):.0f})"
        shares.setdefault((row["family"], row["variables"]), []).append(cell)
    table = [[family, *cells, variables] for (family, variables), cells in shares.items()]
    columns = ["Family", "Time", "Efficiency", "Variables"]
    write_table(columns, table, numeric=columns[1:3], clip=["Variables"])
    print()
    fits = {row["outcome"]: row["held_out_r_squared"] for row in rows}
    explained = " and ".join(
        f"{fit:.2f} for {name}" for name, fit in fits.items() if fit is not None
    )
    paragraph(f"Shares of permutation importance, with 95% intervals. Held-out R²: {explained}.")
    for outcome, fit in fits.items():
        if fit is not None and fit < 0.5:
            paragraph(f"The model explains little of {outcome}, so its shares mean little.")


def _write_clusters(clusters: list[Row]) -> None:
    columns = ["#", "Cluster", "Results", "Minutes", "Acc-min", "Score (95%)", "Stable"]
    rows = [
        [
            row["rank"],
            row["cluster"],
            row["result_count"],
            figure(row["median_job_minutes"]),
            figure(row["median_job_accelerator_minutes"]),
            "–".join(figure(row[n]) for n in ("score_low", "score_high") if row[n])
            or f"about {figure(row['score'])}",
            if_known(row["stability"], ".2f"),
        ]
        for row in clusters
    ]
    write_table(columns, rows, numeric=set(columns) - {"Cluster"}, clip=["Cluster"])
    print()
    first = clusters[0]
    notes = [f"There are fewer than asked for: {first['reason']}."] if first["reason"] else []
    if first["silhouette"] is not None:
        notes.append(
            "Stable: overlap with itself in resamples; under 0.6 it is not to be relied on."
            f" Agreement of all: {first['agreement']:.2f}. Silhouette: {first['silhouette']:.2f};"
            f" the best is {first['preferred_silhouette']:.2f}, with {first['preferred_count']}"
            " clusters."
        )
    paragraph(" ".join(notes))
