"""The sections that help to choose a configuration for one workload."""

from trainrank.measures import JOBS, KJ_PER_KWH
from trainrank.models.intervals import Z_95
from trainrank.models.regression.terms import label
from trainrank.report.blocks import Block, Chart, Command, Link, Section, Table, origin, source_url
from trainrank.rounds import round_order
from trainrank.rows import Row, grouped
from trainrank.text import change, configuration, counted, figure, interval
from trainrank.warehouse.publications import Publication

BEST_BY = {
    "balanced": "Best balance",
    "time": "Fastest",
    "efficiency": "Least accelerator time",
    "cost": "Cheapest",
    "energy": "Least measured energy",
}
_LEADERS = """
    select
        ranked.*, results.path, count(*) over (partition by workload, objective) as rivals,
        count(*) over (partition by workload, objective, tie_group) as tied
    from ranked_configurations as ranked inner join results using (result_id, workload)
    where workload in $names qualify rank = 1
"""
_POINTS = """
    select ranked.*, results.path
    from ranked_configurations as ranked inner join results using (result_id, workload)
    where workload in $names and objective = 'balanced'
    qualify row_number() over (
        partition by workload order by is_pareto desc, ranked.is_verified, rank
    ) <= 400
    order by rank
"""
_CURVES = f"""
    with longest as (
        select *, (scale_count, {round_order("round")}, curve_id) as merit
        from scaling_summaries where workload in $names and scale_count > 1
        qualify row_number() over (partition by workload, accelerator order by merit desc) = 1
    ),
    chosen as (
        from longest qualify row_number() over (partition by workload order by merit desc) <= 4
    )
    select points.*, knee_after, knee_before, results.path, results.system, results.provider
    from chosen
    inner join scaling_curves as points using (curve_id)
    inner join results using (result_id)
    order by merit desc, points.accelerator_count
"""
_IMPORTANCE = """
    from feature_importance where workload in $names and outcome = 'efficiency'
    order by importance desc, variables
"""
_GAPS = """
    select gaps.*, results.path
    from stack_gaps as gaps inner join results using (result_id, workload)
    where workload in $names
    qualify row_number() over (
        partition by workload, kind order by if(kind = 'underperformer', -gap, gap), result_id
    ) <= 6
    order by gap desc, result_id
"""
_MORE_RUNS = "Add runs of it, and run again:"


def workload_sections(publication: Publication, workloads: list[Row]) -> list[Section]:
    names = {"names": [workload["workload"] for workload in workloads]}
    sections = []
    for key, title, query, view in (
        ("best", "Best configurations", _LEADERS, _best),
        ("front", "Time against accelerator time", _POINTS, _front),
        ("scaling", "Where more accelerators stop paying", _CURVES, _scaling),
        ("importance", "What matters", _IMPORTANCE, _importance),
        ("gaps", "Software gaps on like hardware", _GAPS, _gaps),
    ):
        rows, settings = (
            grouped(publication.rows(query, names), "workload"),
            publication.manifest["settings"],
        )
        views = {w["workload"]: view(w | settings, rows.get(w["workload"], [])) for w in workloads}
        sections.append(Section(key, title, views))
    return sections


def _lacking(reason: str) -> list[Block]:
    return [f"{reason} {_MORE_RUNS}", Command("trainrank add runs.csv && trainrank run")]


def _job(workload: Row) -> str:
    return f"per {JOBS[workload['measure']]}" if workload["measure"] in JOBS else "to train"


def _filed(result: Row) -> str:
    if not result["round"]:
        return "in-house, unverified"
    return (
        f"{result['round']}, {(result['availability'] or 'availability unknown').replace('_', '-')}"
    )


def _best(workload: Row, rows: list[Row]) -> list[Block]:
    leaders = {row["objective"]: row for row in rows}
    if "balanced" not in leaders:
        return _lacking("It has no closed-division result on accelerators.")
    best, job = leaders["balanced"], _job(workload)
    subject = workload["title"] or workload["workload"]
    scope = "closed division" if workload["is_benchmark"] else "in-house"
    sentence = (
        f"{configuration(best)} is the best balance for {subject}:"
        f" {figure(best['job_minutes'])} minutes {job}, among"
        f" {counted(best['rivals'], 'result')} ({scope}). More accelerators count as better"
        f" only if each doubling is {workload['doubling_efficiency']:.0%} efficient."
    )
    table = [_leader(title, leaders[name]) for name, title in BEST_BY.items() if name in leaders]
    on_cost = (
        "A cost assumes that the provider's machines are as fast as those that were measured."
        if "cost" in leaders
        else "For the cheapest, add your prices: trainrank add prices.csv"
    )
    return [sentence, Table(table, ("", "Configuration", "Round", "Source")), on_cost]


def _leader(title: str, row: Row) -> dict[str, str | Link]:
    extra = {
        "cost": f": {figure(row['score'])} {row['currency'] or ''} at {row['priced_by']}",
        "energy": f": {figure(row['score'] / KJ_PER_KWH)} kWh",
    }
    error, effort = row["relative_error"], row["job_accelerator_minutes"]
    return {
        "": title + extra.get(row["objective"], ""),
        "Configuration": configuration(row),
        "Minutes (95%)": figure(row["job_minutes"])
        + ("" if error is None else f" ±{Z_95 * error:.1%}"),
        "Accelerator-min": figure(effort) if effort else "",
        "Tied with": str(row["tied"] - 1 or ""),
        "Round": _filed(row),
        "Source": Link(row["submitter"] or origin(row), source_url(row)),
    }


def _front(workload: Row, rows: list[Row]) -> list[Block]:
    if not rows:
        return _lacking("It has no result on accelerators.")
    points = [
        {
            "minutes": row["job_minutes"],
            "effort": row["job_accelerator_minutes"],
            "cluster": row["cluster"],
            "is_pareto": row["is_pareto"],
            "is_own": not row["is_verified"] and workload["is_benchmark"],
            "url": source_url(row),
            "tip": {
                "title": configuration(row),
                "Minutes": figure(row["job_minutes"]),
                "Accelerator-minutes": figure(row["job_accelerator_minutes"]),
                "Runs": row["run_count"],
                "Round": _filed(row),
                "By": origin(row),
            },
        }
        for row in rows
    ]
    own = " Diamonds ring your own runs." * any(point["is_own"] for point in points)
    links = " A point links to its logs." * any(point["url"] for point in points)
    sentence = (
        f"Lower left is better. The line joins the {sum(p['is_pareto'] for p in points)} of these"
        f" {len(points):,} results that nothing beats on both; colours are clusters of like"
        f" results.{own}{links}"
    )
    return [Chart("front", sentence, points, _job(workload))]


def _scaling(workload: Row, rows: list[Row]) -> list[Block]:
    if not rows:
        return _lacking("No accelerator was measured at two counts with one software.")
    points, table, threshold = [], [], workload["knee_efficiency"]
    for curve in grouped(rows, "curve_id").values():
        first, last = curve[0], curve[-1]
        fewest, most = first["accelerator_count"], last["accelerator_count"]
        name = ", ".join(filter(None, [first["accelerator"], first["round"] or first["setup"]]))
        knee = (first["knee_after"], first["knee_before"]) if first["knee_before"] else ()
        after = next(
            (row for row in curve if row["accelerator_count"] == first["knee_before"]), None
        )
        points += [
            _scaling_point(
                row, name, after if knee and row["accelerator_count"] == knee[0] else None
            )
            | {"threshold": threshold}
            for row in curve
        ]
        table.append(
            {
                "Curve": name,
                "Measured counts": f"{len(curve)}, from {fewest:,} to {most:,}",
                "Knee": f"between {knee[0]:,} and {knee[1]:,}" if knee else "none seen",
                "Speed-up in all": f"{figure(last['speedup'])}×",
            }
        )
    sentence = (
        "How much of its speed each accelerator keeps as there are more, within one round or setup."
        f" A broad stroke marks the knee, where that falls below {threshold:.0%}; whiskers show 95%"
        " of run-to-run noise. A point is the fastest result at its count, so a sudden drop may be"
        " one slow system."
    )
    return [Chart("scaling", sentence, points), Table(table, ("Curve", "Measured counts", "Knee"))]


def _scaling_point(row: Row, curve: str, past_knee: Row | None) -> Row:
    return {
        "curve": curve,
        "count": row["accelerator_count"],
        "efficiency": row["efficiency"],
        "low": row["efficiency_low"] or row["efficiency"],
        "high": row["efficiency_high"] or row["efficiency"],
        "knee_count": (past_knee or row)["accelerator_count"],
        "knee_efficiency": (past_knee or row)["efficiency"],
        "url": source_url(row),
        "tip": {
            "title": configuration(row),
            "Efficiency": f"{row['efficiency']:.0%}",
            "Speed-up": f"{figure(row['speedup'])}×",
            "Fastest of": row["result_count"],
            "By": origin(row),
        },
    }


def _importance(_: Row, rows: list[Row]) -> list[Block]:
    if not rows or rows[0]["importance"] is None:
        return _lacking(f"This {rows[0]['reason'] if rows else 'needs results'}.")
    bars = [
        {
            "label": _variables(row),
            "value": row["importance"],
            "low": row["importance_low"],
            "high": row["importance_high"],
            "tip": {
                "title": row["variables"],
                "Kind": row["family"],
                "Share": f"{row['share']:.0%}",
            },
        }
        for row in rows[:8]
    ]
    sentence = (
        f"Accelerator time goes most with {_variables(rows[0])} ({rows[0]['share']:.0%} of all"
        f" importance). Bars show how much worse a model predicts {rows[0]['configurations']:,}"
        " held-out configurations once those variables are shuffled, with 95% intervals."
    )
    return [Chart("importance", sentence, bars)]


def _variables(row: Row) -> str:
    names = row["variables"].split(", ")
    return (
        label(names[0]).replace("_", " ")
        if len(names) == 1
        else f"{row['family']}, {len(names)} variables"
    )


def _gaps(_: Row, rows: list[Row]) -> list[Block]:
    if not rows:
        return _lacking("No result trails its peers, and no system was measured in two rounds.")
    points = []
    for place, row in enumerate(rows, start=1):
        is_gain = row["kind"] == "software_gain"
        against = f"its round {row['reference_round']}" if is_gain else "its median peer"
        reference = row["reference_round"] if is_gain else "peers"
        who = row["submitter"] or row["provider"] or "in-house"
        kind = "slower" if row["gap"] > 0 else "faster"
        points.append(
            {
                "label": f"{place}. {who[:14]} {row['round'] or ''} vs {reference}",
                "kind": kind if row["exceeds_noise"] else "may be none",
                "value": row["gap"],
                "low": row["gap_low"],
                "high": row["gap_high"],
                "url": source_url(row),
                "tip": {
                    "title": f"{configuration(row)}, {origin(row)}",
                    f"Against {against}": f"{change(row['gap'])} time ({interval(row, 'gap')})",
                    "Differs in": row["differences"] or "nothing stated",
                    "More": f"trainrank compare {row['result_id']}",
                },
            }
        )
    sentence = (
        "On the same accelerator and count: the results furthest behind their peers, and the"
        " largest changes from a submitter's previous round, with 95% intervals."
    )
    return [Chart("intervals", sentence, points)]
