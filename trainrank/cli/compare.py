"""trainrank compare: two results or providers, one among its peers, or the largest gaps."""

import json
from math import log1p

from trainrank.cli import compare_text
from trainrank.cli.compare_text import Throttling
from trainrank.cli.output import Format, write_records
from trainrank.cli.sides import COMPARABLE, RESULTS, Side, describe, find_side
from trainrank.cli.workloads import find_workload
from trainrank.errors import UserError
from trainrank.measures import job_minutes
from trainrank.models.diagnosis.gaps import (
    SETTINGS,
    as_text,
    by_hardware,
    differences,
    gap,
    hardware,
    judged,
    paired,
)
from trainrank.rounds import round_number
from trainrank.rows import Row
from trainrank.text import listed
from trainrank.warehouse.publications import Publication

_ON_HARDWARE = f"""
    from ({RESULTS}) where {COMPARABLE} and workload in $workloads and accelerator in $chips
    order by job_minutes, result_id
"""
_RUNS = """
    select result_id, minutes, samples_per_second, tokens_per_second, other from inhouse_runs
    where status = 'success' and result_id in $ids order by run_id
"""
_THROTTLING = """
    select avg(thermal) as thermal_throttling, avg(capped) as power_capping
    from (
        select max(thermal_throttled_share) as thermal, max(power_capped_share) as capped
        from gpu_health where run_id in $ids or result_id in $ids group by run_id
    )
"""
_THROTTLED_SHARE = 0.05
_GAPS = """
    from stack_gaps where $workload is null or workload = $workload
    order by kind desc, if(kind = 'underperformer', -gap, gap), result_id
"""


def show_comparison(
    publication: Publication, names: list[str], typed_workload: str | None, output: Format
) -> None:
    workload = find_workload(publication, typed_workload)["workload"] if typed_workload else None
    sides = [find_side(publication, name, workload) for name in names]
    notices = publication.manifest["notices"]
    if not sides:
        rows = publication.rows(_GAPS, {"workload": workload})
        if output == Format.TABLE:
            compare_text.write_largest_gaps(rows, notices)
        else:
            write_records(output, list(rows[0]) if rows else [], rows)
        return
    like = _on_like_hardware(publication, sides[0].results)
    one, other = sides if len(sides) == 2 else (sides[0], _peers(sides[0], like))
    row, throttling = _comparison(publication, one, other, like)
    if len(sides) == 1 and not one.is_provider:
        faster = [r for r in other.results if r["job_minutes"] < one.results[0]["job_minutes"]]
        row |= {"place": len(faster) + 1, "peer_count": len(other.results)}
    if output == Format.TABLE:
        compare_text.write_comparison(row, one, other, throttling, notices)
    else:
        write_records(output, list(row), [row])


def _on_like_hardware(publication: Publication, results: list[Row]) -> list[Row]:
    wanted = by_hardware(results)
    asked = {"workloads": [key[0] for key in wanted], "chips": [key[1] for key in wanted]}
    rows = publication.rows(_ON_HARDWARE, asked | {"workload": None})
    return [row for row in rows if hardware(row) in wanted]


def _peers(side: Side, like: list[Row]) -> Side:
    """Others' results on its hardware: of its round, or else of the nearest that has any."""
    own = {row[name] for row in side.results for name in ("result_id", "refiled_of")}
    others = [row for row in like if row["result_id"] not in own]
    peers = _in_step(side.results, others)[1]
    if not peers:
        raise UserError(
            f"{side.name} has no peer on the same workload, accelerator and count."
            " trainrank predict says what to expect there."
        )
    return Side(describe(peers[0]) if len(peers) == 1 else "its peers", peers)


def _in_step(ours: list[Row], theirs: list[Row]) -> tuple[list[Row], list[Row]]:
    """On each hardware the last round that both have; if they never met, each one's last."""
    pairs = paired(ours, theirs)
    shared = [(a, b, rounds) for a, b in pairs if (rounds := _rounds(a) & _rounds(b))]
    if shared:
        kept = [(_of_last(a, rounds), _of_last(b, rounds)) for a, b, rounds in shared]
    else:
        kept = [(_of_last(a, _rounds(a)), _of_last(b, _rounds(b))) for a, b in pairs]
    return [row for a, _ in kept for row in a], [row for _, b in kept for row in b]


def _rounds(results: list[Row]) -> set[str | None]:
    return {row["round"] for row in results}


def _of_last(results: list[Row], rounds: set[str | None]) -> list[Row]:
    last = max(rounds, key=lambda name: round_number(name or "0.0"))
    return [row for row in results if row["round"] == last]


def _comparison(
    publication: Publication, one: Side, other: Side, like: list[Row]
) -> tuple[Row, Throttling]:
    if one.results == other.results:
        raise UserError(f"Both names stand for {one.name}.")
    ours, theirs = _in_step(one.results, other.results)
    is_like = bool(ours)
    if not is_like:
        ours, theirs = _unlike(one, other)
    found = gap(ours, theirs)
    throttling = _throttling(publication, ours, theirs)
    changed = {name: tuple(map(compare_text.time_share, two)) for name, two in throttling.items()}
    changed |= differences(ours, theirs)
    shares: list[Row] = []
    if is_like and not any(row["round"] or "run_id" in row for row in ours + theirs):
        margin, shares = _shares(publication, ours, theirs, like)
        found |= judged(log1p(found["gap"]), margin) if margin else {}
    return {
        "subject": one.name,
        "reference": other.name,
        "hardware": [f"{w} on {n:,} × {chip}" for w, chip, n in by_hardware(ours)],
        "is_like_hardware": is_like,
        "rounds": sorted(filter(None, _rounds(ours + theirs)), key=round_number),
        "is_same_round": _rounds(ours) == _rounds(theirs),
        "run_count": sum(row["run_count"] for row in ours),
        "reference_run_count": sum(row["run_count"] for row in theirs),
        **found,
        "differences": [
            {"setting": name, "value": value, "reference_value": reference}
            for name, (value, reference) in changed.items()
        ],
        "shares": shares if found["verdict"] in ("slower", "faster") else [],
    }, throttling


def _throttling(publication: Publication, ours: list[Row], theirs: list[Row]) -> Throttling:
    """A run goes at the pace of its slowest GPU, so that one's share of time counts."""
    shares = [
        publication.rows(_THROTTLING, {"ids": [r.get("run_id") or r["result_id"] for r in side]})[0]
        for side in (ours, theirs)
    ]
    return {
        name: (shares[0][name], shares[1][name])
        for name in compare_text.THROTTLES
        if abs((shares[0][name] or 0) - (shares[1][name] or 0)) > _THROTTLED_SHARE
    }


def _unlike(one: Side, other: Side) -> tuple[list[Row], list[Row]]:
    """Two results of one workload still have a gap, though the hardware is then part of it."""
    if one.is_provider or other.is_provider:
        chips = [listed(sorted({r["accelerator"] for r in s.results})[:5]) for s in (one, other)]
        raise UserError(
            f"{one.name} and {other.name} share no workload, accelerator and count. The first has"
            f" {chips[0]}, the second {chips[1]}. Only equal names count as one accelerator."
        )
    (ours,), (theirs,) = one.results, other.results
    if ours["workload"] != theirs["workload"]:
        raise UserError(f"{ours['workload']} and {theirs['workload']} are different workloads.")
    return [ours], [theirs | {name: ours[name] for name in ("accelerator", "accelerator_count")}]


def _shares(
    publication: Publication, ours: list[Row], theirs: list[Row], like: list[Row]
) -> tuple[float | None, list[Row]]:
    """The margin of the whole gap's interval, if the runs can tell it, and the gap's parts."""
    from trainrank.models.diagnosis.attribution import attribute

    sides = {row["result_id"]: 1 for row in ours} | {row["result_id"]: -1 for row in theirs}
    shared = by_hardware(ours)
    results = {
        r["result_id"]: r for r in like + ours + theirs if hardware(r) in shared and not r["round"]
    }
    runs = []
    for run in publication.rows(_RUNS, {"ids": list(results)}):
        result = results[run["result_id"]]
        if minutes := job_minutes(run, result["measure"]):
            settings = {name: as_text(result[name]) for name in SETTINGS}
            runs.append(
                result
                | {"job_minutes": minutes}
                | {"settings": json.loads(run["other"] or "{}") | settings}
                | {"side": sides.get(run["result_id"], 0)}
            )
    whole, parts = attribute(runs)
    return (whole.high - whole.value if whole else None), parts
