"""Draws a comparison, or the largest gaps."""

from trainrank.answers.column_names import with_unit
from trainrank.answers.compare import Comparison, Peer
from trainrank.answers.compare_notes import Difference, MeasuredGap
from trainrank.answers.largest_gaps import LargestGaps, StackGap
from trainrank.answers.suspects import Suspect
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.submitters import proper_name
from trainrank.text import change, configuration, figure, interval

_MOST_ONE_SIDED, _LONGEST_HEADING = 5, 24
_TITLES = {
    "underperformer": "Results that are slower than the median of their peers",
    "software_gain": "Changes on a submitter's same hardware, from one round to its next",
}


def draw_comparison(answer: Comparison | LargestGaps) -> list[Part]:
    if isinstance(answer, LargestGaps):
        return _draw_gaps(answer)
    (row,) = answer.records
    one_sided = [d for d in row.differences if "unknown" in (d.value, d.reference_value)]
    unlisted = one_sided if len(one_sided) > _MOST_ONE_SIDED else []
    return [
        _differences(answer, [d for d in row.differences if d not in unlisted]),
        Table(
            [_peer_cells(peer, answer.per_job) for peer in answer.peers],
            text={"Place", "Result", "Run by"},
            title="The results on this hardware, fastest first",
        ),
        _differences(answer, unlisted, "What is known on one side only"),
        Table(
            _share_rows(row),
            text={"Setting", "How sure"},
            title="The part of the gap that is associated with each setting",
        ),
        *(
            f"To change {suspect.setting}: {suspect.command}"
            for suspect in row.suspects
            if suspect.verdict == "confirmed" and suspect.command
        ),
    ]


def _differences(answer: Comparison, differences: list[Difference], title: str = "") -> Table:
    first, second = _side_headings(answer)
    suspects = {suspect.setting: suspect for suspect in answer.records[0].suspects}
    rows = [
        {
            "What differs": with_unit(d.setting),
            first: d.value,
            second: d.reference_value,
            "Evidence": _evidence(suspects.get(d.setting)),
        }
        for d in differences
    ]
    return Table(rows, text={"What differs", first, second, "Evidence"}, title=title)


def _side_headings(answer: Comparison) -> list[str]:
    names = [side.title for side in answer.sides]
    if len(set(names)) < 2 or max(map(len, names)) > _LONGEST_HEADING:
        names = ["This result", "Its peers"] if answer.peers else ["The first", "The second"]
    several = (len(side.results) > 1 for side in answer.sides)
    return [name + " (most runs)" * many for name, many in zip(names, several, strict=True)]


def _evidence(suspect: Suspect | None) -> str:
    if suspect is None or suspect.verdict == "open":
        return "diagnose warns of it" if suspect and suspect.finding else ""
    return "confirmed by your runs" if suspect.verdict == "confirmed" else "ruled out by your runs"


def _peer_cells(peer: Peer, per_job: str) -> Cells:
    return {
        "Place": f"{peer.place} (this one)" if peer.is_subject else str(peer.place),
        "Result": peer.result_id,
        "Run by": peer.title,
        f"Minutes {per_job}": figure(peer.job_minutes),
    }


def _share_rows(row: MeasuredGap) -> list[Cells]:
    return [
        {
            "Setting": share.name,
            "Change in time": change(share.effect),
            "95% range": interval(share.effect_low, share.effect_high),
            "Share of the gap": f"{round(100 * (share.share or 0))}%",
            "How sure": "supported" if share.is_supported else "could be chance",
        }
        for share in row.shares
        if share.effect is not None
    ]


def _draw_gaps(answer: LargestGaps) -> list[Part]:
    text = {"Result", "Run by", "Workload", "Hardware", "Minutes are"}
    gaps = [
        Table([_gap_cells(row) for row in answer.records if row.kind == kind], text, title)
        for kind, title in _TITLES.items()
    ]
    times = [_time_cells(row, answer.per_job[row.workload]) for row in answer.records]
    return [*gaps, Table(times, text, "The times behind each gap")]


def _gap_cells(row: StackGap) -> Cells:
    return {
        "Result": row.result_id,
        "Run by": row.provider or proper_name(row.submitter) or row.system or "",
        "Workload": row.workload,
        "Hardware": configuration(row.accelerator_count, row.accelerator),
        "Time taken": change(row.gap),
    }


def _time_cells(row: StackGap, per_job: str) -> Cells:
    return {
        "Result": row.result_id,
        "Its minutes": figure(row.job_minutes),
        "The other's minutes": figure(row.reference_job_minutes),
        "Minutes are": per_job,
        "Gap (95% range)": interval(row.gap_low, row.gap_high),
    }
