"""Prints a comparison, or the largest gaps."""

from trainrank.answers.compare import Comparison, LargestGaps, Peer, StackGap
from trainrank.answers.suspects import Suspect
from trainrank.cli.render.output import Cells, write_cells, write_notes
from trainrank.text import change, configuration, figure, interval, joined, printable

_MOST_ROWS, _MOST_ONE_SIDED, _LONGEST_HEADING = 10, 5, 16
_TITLES = {
    "underperformer": "Results that trail their median peer on like hardware",
    "software_gain": "Gains on a submitter's same hardware, from one round to its next",
}


def draw_comparison(answer: Comparison | LargestGaps) -> None:
    if isinstance(answer, LargestGaps):
        return _draw_gaps(answer)
    (row,) = answer.records
    peers = (peer for peer in answer.peers if peer.place <= _MOST_ROWS or peer.is_subject)
    write_cells(map(_peer_cells, peers), text={"Result", "By"}, clip=["By"])
    names = {side.name for side in answer.sides}
    has_short_names = len(names) == 2 and max(map(len, names)) <= _LONGEST_HEADING
    first, second = (
        (side.name if has_short_names else title) + ", mostly" * (len(side.results) > 1)
        for title, side in zip(("First", "Second"), answer.sides, strict=True)
    )
    suspects = {suspect.setting: suspect for suspect in row.suspects}
    one_sided = [d for d in row.differences if "unknown" in (d.value, d.reference_value)]
    unlisted = one_sided if len(one_sided) > _MOST_ONE_SIDED else []
    differences = (
        {"What differs": d.setting, first: d.value, second: d.reference_value}
        | {"Evidence": _evidence(suspects.get(d.setting))}
        for d in row.differences
        if d not in unlisted
    )
    text = {"What differs", first, second, "Evidence"}
    # A team's values may differ only in their ends, as paths do.
    is_own = all(result.source == "inhouse" for side in answer.sides for result in side.results)
    write_cells(differences, text=text, clip=[] if is_own else [second, first])
    shares = (
        {
            "Part": share.name,
            "Time": change(share.effect),
            "95% interval": interval(share.effect_low, share.effect_high),
            "Of the gap": f"{round(100 * (share.share or 0))}%",
            "Verdict": "supported" if share.is_supported else "inconclusive",
        }
        for share in row.shares
        if share.effect is not None
    )
    write_cells(shares, text={"Part", "Verdict"}, clip=["Part"])
    known_once = f"Known on one side only: {joined(*(d.setting for d in unlisted))}."
    write_notes(*[known_once] * bool(unlisted), *answer.findings, *answer.notices)
    for suspect in row.suspects:
        if suspect.verdict == "confirmed" and suspect.command:
            # Not folded, so that it can be copied.
            print(printable(f"To change {suspect.setting}: {suspect.command}"))
    return None


def _evidence(suspect: Suspect | None) -> str:
    if suspect is None or suspect.verdict == "open":
        return "diagnose warns" if suspect and suspect.finding else ""
    return f"{suspect.verdict} by runs"


def _draw_gaps(answer: LargestGaps) -> None:
    for kind, title in _TITLES.items():
        found = [row for row in answer.records if row.kind == kind]
        write_cells(
            map(_gap_cells, found[:_MOST_ROWS]),
            text={"Result", "Workload", "Hardware"},
            clip=["Hardware", "Workload"],
            title=f"{title} ({len(found[:_MOST_ROWS])} of {len(found):,})",
        )
    write_notes("trainrank compare RESULT says what differs.", *answer.notices)


def _peer_cells(peer: Peer) -> Cells:
    place = f"{peer.place}{'>' if peer.is_subject else ' '}"
    return {
        "#": place,
        "Result": peer.result_id,
        "By": peer.name,
        "Minutes": figure(peer.job_minutes),
    }


def _gap_cells(row: StackGap) -> Cells:
    return {
        "Result": row.result_id,
        "Workload": row.workload,
        "Hardware": configuration(row.accelerator_count, row.accelerator),
        "Minutes": figure(row.job_minutes),
        "Against": figure(row.reference_job_minutes),
        "Gap": change(row.gap),
    }
