"""A ranking as a table of 80 columns."""

from collections import Counter
from collections.abc import Iterator

from trainrank.cli.filters import Filters
from trainrank.cli.output import paragraph, write_filled
from trainrank.measures import JOBS, KJ_PER_KWH, SPEED_HEADINGS
from trainrank.models.planning.requirements import is_at
from trainrank.rounds import round_number
from trainrank.rows import Row
from trainrank.text import figure, if_known
from trainrank.warehouse.publications import Publication

# What tells a team's own results on one chip and count apart, and how to show it.
SETTINGS = {
    **dict.fromkeys(["provider", "system", "variant", "precision", "sharding", "optimizer"], "{}"),
    "power_cap_w": "{:g} W",
    "clock_mhz": "{:g} MHz",
    "global_batch_size": "batch {}",
    "micro_batch_size": "micro {}",
    "tensor_parallel": "tp {}",
    "pipeline_parallel": "pp {}",
    "framework_version": "v{}",
    "cuda_version": "CUDA {}",
}


def write_ranking(
    publication: Publication,
    workload: Row,
    rows: list[Row],
    top: int,
    filters: Filters,
    varying: list[str],
    *,
    every_result: bool,
) -> None:
    """`varying` are the settings in which the results differ, also those that are not shown."""
    scope = "" if filters.division else "closed division"
    scope = scope if workload["is_benchmark"] else "in-house, unverified"
    subject = filter(None, [workload["workload"], scope, str(filters)])
    paragraph(f"{', '.join(subject)}, by {_meaning(publication, rows[0])}")
    print()
    write_filled(
        _table(rows, top, varying, is_own=not workload["is_benchmark"]),
        text={"#", "Accelerator", "Offered", "By", "At", "Settings"},
        clip=["By", "Settings", "At", "Accelerator"],
    )
    print()
    paragraph(_legend(rows, every_result=every_result))
    if workload["is_benchmark"]:
        for caveat in _caveats(publication, workload, rows[:top]):
            paragraph(caveat)
    elif any(map(_is_priced_elsewhere, rows[:top])):
        paragraph("Some ran elsewhere than they are priced; that assumes an equal speed there.")


def _is_priced_elsewhere(row: Row) -> bool:
    site = row["provider"] or (row["system"] or "").lower()
    return bool(site and row["priced_by"]) and not is_at(row["priced_by"], site)


def _table(rows: list[Row], top: int, varying: list[str], *, is_own: bool) -> list[dict[str, str]]:
    ties = Counter(row["tie_group"] for row in rows)
    first_of = {row["tie_group"]: row["rank"] for row in reversed(rows)}
    return [
        {
            "#": _place(row, first_of[row["tie_group"]], ties[row["tie_group"]]),
            **_cells(row),
            **({"Settings": _settings(row, varying)} if is_own else _origin(row)),
            "At": row["priced_by"] or "",
            "Of": str(row["result_count"]),
        }
        for row in rows[:top]
    ]


def _legend(rows: list[Row], *, every_result: bool) -> str:
    has_noise = any(row["relative_error"] is not None for row in rows)
    ties = (
        "= Tied within run-to-run noise."
        if has_noise
        else "No run was repeated, so ties are unknown."
    )
    selection = "" if every_result else "; the best is shown"
    return (
        f"{ties} * Nothing beats it on both time and accelerator time."
        f" Of: results on this accelerator and count{selection}."
    )


def _caveats(publication: Publication, workload: Row, rows: list[Row]) -> Iterator[str]:
    if _is_retired(publication, workload):
        yield f"Its last round was {workload['last_round']}, so newer chips are missing."
    if any(row["division"] == "open" for row in rows):
        yield "Open results change the model or the method, so their times do not compare."
    if rows[0]["objective"] == "cost":
        yield "A cost assumes that the provider's machines are as fast as the submitter's."
    yield " ".join(publication.manifest["notices"])


def _is_retired(publication: Publication, workload: Row) -> bool:
    held = [round_number(row["round"]) for row in publication.rows("select round from rounds")]
    return bool(workload["last_round"]) and round_number(workload["last_round"]) < max(held)


def _meaning(publication: Publication, row: Row) -> str:
    efficiency = publication.manifest["settings"]["doubling_efficiency"]
    job = f"a {JOBS[row['measure']]}" if row["measure"] in JOBS else None
    currency = f", in {row['currency']}" if row["currency"] else ""
    return {
        "balanced": f"balance (a doubling must be {efficiency:.0%} efficient)",
        "time": "throughput" if job else "time to train",
        "efficiency": "throughput of each accelerator" if job else "accelerator-minutes",
        "cost": f"cost of {job or 'training'} at your prices{currency}",
        "energy": f"measured energy for {job or 'training'}",
    }[row["objective"]]


def _place(row: Row, first_of_tie: int, tied: int) -> str:
    return f"{first_of_tie}{'=' if tied > 1 else ''}{'*' if row['is_pareto'] else ''}"


def _cells(row: Row) -> dict[str, str]:
    speed = row[row["measure"]]
    if row["measure"] == "minutes":
        spread = row["minutes_sd"] and row["minutes_sd"] / speed
    else:
        spread = row["throughput_spread"]
    return {
        "Accelerator": row["accelerator"] or "processors only",
        "Count": f"{row['accelerator_count']:,}",
        SPEED_HEADINGS[row["measure"]]: figure(speed),
        "±sd": if_known(spread, ".1%"),
        **_expense(row),
    }


def _origin(row: Row) -> dict[str, str]:
    offered = (row["availability"] or "").replace("on_premise", "on-prem")
    offered = "open" if row["division"] == "open" else offered[:9]
    by = row["submitter"] or row["provider"] or row["system"] or ""
    return {
        "Round": row["round"] or "own",
        "Offered": offered if row["is_verified"] else "unverified",
        "By": "" if row["priced_by"] else by,
    }


def _settings(row: Row, varying: list[str]) -> str:
    return ", ".join(SETTINGS[name].format(row[name]) for name in varying if row[name] is not None)


def _expense(row: Row) -> dict[str, str]:
    if row["objective"] == "cost":
        return {"Cost": figure(row["score"])}
    if row["objective"] == "energy":
        return {"kWh": figure(row["score"] / KJ_PER_KWH)}
    if row["measure"] != "minutes":
        return {"Each": figure(row[row["measure"]] / row["accelerator_count"])}
    return {"Acc-min": figure(row["accelerator_minutes"]) if row["accelerator_minutes"] else ""}
