"""A comparison in words, with tables of 80 columns."""

from collections.abc import Iterator

from trainrank.cli.output import paragraph, tell, write_filled
from trainrank.cli.sides import Side, describe
from trainrank.models.diagnosis.gaps import UNRECORDED
from trainrank.rows import Row
from trainrank.text import change, configuration, counted, figure, interval, listed

# By cause, the share of time on each side, where these differ.
Throttling = dict[str, tuple[float | None, float | None]]

THROTTLES = {
    "thermal_throttling": "throttled by heat",
    "power_capping": "held back by its power cap",
}
_MOST_ROWS = 10
_VERDICTS = {
    "equal": "They are equal: any gap is too small to matter.",
    "unclear": "That is within run-to-run noise; more runs would tell.",
    "slower": "That exceeds run-to-run noise.",
    "faster": "That exceeds run-to-run noise.",
}


def write_comparison(
    row: Row, one: Side, other: Side, throttling: Throttling, notices: list[str]
) -> None:
    paragraph(" ".join(_opening(row)))
    if "place" in row:
        _write_table(_standing(one, other), text={"Result", "By"}, clip=["By"])
    if row["differences"]:
        first, second = (
            f"{title}{', mostly' * (len(side.results) > 1)}"
            for title, side in (("First", one), ("Second", other))
        )
        cells = [
            {"What differs": d["setting"], first: d["value"], second: d["reference_value"]}
            for d in row["differences"]
        ]
        _write_table(cells, text=set(cells[0]), clip=[second, first])
    if estimated := [share for share in row["shares"] if share["effect"] is not None]:
        _write_table(list(map(_share_cells, estimated)), text={"Part", "Verdict"}, clip=["Part"])
    print()
    total = sum(share["share"] or 0 for share in estimated)
    if len(estimated) == len(row["shares"]) > 0 and abs(total - 1) > 0.05:
        paragraph(f"The parts make {total:.0%}, since the gap differs between the configurations.")
    for sentence in _advice(row, throttling):
        paragraph(sentence)
    if any(result["round"] for result in one.results + other.results):
        paragraph(" ".join(notices))


def write_largest_gaps(rows: list[Row], notices: list[str]) -> None:
    if not rows:
        tell("No result trails its peers, and no hardware was measured in two rounds.")
        return
    for kind, title in {
        "underperformer": "Results that trail their median peer on like hardware",
        "software_gain": "Gains on a submitter's same hardware, from one round to its next",
    }.items():
        if found := [row for row in rows if row["kind"] == kind]:
            paragraph(f"{title} ({min(len(found), _MOST_ROWS)} of {len(found):,})")
            cells = list(map(_gap_cells, found[:_MOST_ROWS]))
            text = {"Result", "Workload", "Hardware"}
            _write_table(cells, text=text, clip=["Hardware", "Workload"])
            print()
    paragraph(f"trainrank compare RESULT says what differs. {' '.join(notices)}")


def time_share(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.0%} of the time"


def _write_table(cells: list[dict[str, str]], *, text: set[str], clip: list[str]) -> None:
    print()
    write_filled(cells, text=text, clip=clip)


def _gap_cells(row: Row) -> dict[str, str]:
    return {
        "Result": row["result_id"],
        "Workload": row["workload"],
        "Hardware": configuration(row),
        "Minutes": figure(row["job_minutes"]),
        "Against": figure(row["reference_job_minutes"]),
        "Gap": change(row["gap"]),
    }


def _opening(row: Row) -> Iterator[str]:
    hardware = row["hardware"]
    where = listed(hardware) if len(hardware) <= 3 else f"{len(hardware)} like configurations"
    yield f"For {where}," if row["is_like_hardware"] else "On different hardware,"
    runs = f"{row['run_count']:,} against {counted(row['reference_run_count'], 'run')}"
    size = change(row["gap"]).lstrip("+−")
    longer = (
        f"{size} as long as"
        if "×" in size
        else f"{size} {'more' if row['gap'] > 0 else 'less'} time than"
    )
    yield f"{row['subject']} takes {longer} {row['reference']}"
    if row["gap_low"] is None:
        yield f"({runs}). Their noise is unknown, so that may be chance."
    else:
        yield f"(95% interval {interval(row, 'gap')}; {runs})."
        yield _VERDICTS[row["verdict"]]
    if row["convergence_gap"] is not None and row["verdict"] != "equal":
        yield (
            f"Throughput alone makes {change(row['throughput_gap'])}, and the work needed to"
            f" converge {change(row['convergence_gap'])}."
        )
    if "place" in row:
        yield f"It is in place {row['place']} of {row['peer_count'] + 1}."


def _standing(one: Side, other: Side) -> list[dict[str, str]]:
    (own,) = one.results
    ordered = sorted([own, *other.results], key=lambda result: result["job_minutes"])
    return [
        {
            "#": f"{place}{'>' if result is own else ' '}",
            "Result": result["result_id"],
            "By": describe(result),
            "Minutes": figure(result["job_minutes"]),
        }
        for place, result in enumerate(ordered, start=1)
        if place <= _MOST_ROWS or result is own
    ]


def _share_cells(share: Row) -> dict[str, str]:
    return {
        "Part": " + ".join(_recorded(share)) or UNRECORDED,
        "Time": change(share["effect"]),
        "95% interval": interval(share, "effect"),
        "Of the gap": f"{round(100 * (share['share'] or 0))}%",
        "Verdict": "supported" if share["is_supported"] else "inconclusive",
    }


def _recorded(share: Row) -> list[str]:
    return [name for name in share["settings"] if name != UNRECORDED]


def _advice(row: Row, throttling: Throttling) -> Iterator[str]:
    if not row["is_same_round"] and len(row["rounds"]) > 1:
        yield f"These are of rounds {listed(row['rounds'])}, so the later has newer software."
    if row["verdict"] == "equal" or row["exceeds_noise"] is False or not row["is_like_hardware"]:
        return
    supported = [share for share in row["shares"] if share["is_supported"]]
    untold = [share for share in row["shares"] if share["effect"] is None]
    changed = [d["setting"] for d in row["differences"] if d["setting"] not in THROTTLES]
    if throttled := list(_throttled(row, throttling)):
        yield from throttled
        if not changed:
            return
    lead = next(iter(supported or untold), {"settings": [*changed, UNRECORDED]})
    names = _recorded(lead)
    if not names:
        yield (
            "No recorded setting accounts for it. Record more of each machine, as with"
            " torch.utils.collect_env and nvidia-smi -q."
        )
    elif supported and len(lead["settings"]) == 1:
        yield f"{lead['share']:.0%} of the gap goes with {names[0]}, which varies by itself."
    elif len(names) == 1:
        yield f"The gap goes with {names[0]}, unless something unrecorded differs too."
        yield _next_run(row, names[0])
    else:
        yield f"These change together, so their parts cannot be told apart: {listed(names)}."
        yield _next_run(row, names[0])


def _throttled(row: Row, throttling: Throttling) -> Iterator[str]:
    """Only where it is the slower side that was throttled more."""
    slow = "subject" if row["gap"] > 0 else "reference"
    for cause, shares in throttling.items():
        own, other = shares if slow == "subject" else shares[::-1]
        if (own or 0) > (other or 0):
            yield (
                f"Throttling differs: a GPU of {row[slow]} was {THROTTLES[cause]}"
                f" {time_share(own)}, against {time_share(other)}. See trainrank health."
            )


def _next_run(row: Row, setting: str) -> str:
    slow, fast = ("subject", "reference") if row["gap"] > 0 else ("reference", "subject")
    side = "reference_value" if fast == "reference" else "value"
    value = next((d[side] for d in row["differences"] if d["setting"] == setting), None)
    target = f"set to {value}" if value else f"as on {row[fast]}"
    return f"A run that would separate it: {row[slow]} again, with only {setting} {target}."
