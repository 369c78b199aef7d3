"""trainrank predict."""

import re
from itertools import product

from trainrank.cli.output import Format, paragraph, tell, write_filled, write_records
from trainrank.cli.training import Training
from trainrank.errors import UserError
from trainrank.measures import JOB_SIZES, SPEED_HEADINGS
from trainrank.models.planning.requirements import why_it_may_not_run
from trainrank.rows import Row
from trainrank.text import configuration, counted, duration, duration_range, figure

_MOST_ACCELERATORS = 10**6
_MOST_PREDICTIONS = 2000


def show_predictions(
    training: Training, chips: list[str], counts: list[str], output: Format
) -> None:
    names = dict.fromkeys(map(training.find_chip, chips))
    wanted = list(product(names, dict.fromkeys(map(_count, counts))))
    if not 0 < len(wanted) <= _MOST_PREDICTIONS:
        raise UserError(f"Ask for 1 to {_MOST_PREDICTIONS:,} pairs of --accelerator and --count.")
    rows = [
        row
        | {"warning": _warning(training, chip, count)}
        | {"nearest": training.nearest(chip, count)}
        for row, (chip, count) in zip(training.predict(wanted), wanted, strict=True)
    ]
    if output == Format.TABLE:
        _write(training, rows)
    else:
        write_records(output, list(rows[0]), rows)
    for row in rows:
        if row["warning"]:
            tell(f"{configuration(row)} may not run it: {row['warning']}.")


def _warning(training: Training, chip: str, count: int) -> str | None:
    if count <= training.out_of_memory.get(chip, 0):
        return "as many or more ran out of memory"
    return why_it_may_not_run(training.predictor.cells, training.predictor.chips[chip], count)


def _count(typed: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,9}", typed) and 0 < int(typed) <= _MOST_ACCELERATORS):
        raise UserError(f'--count is "{typed}"; expected a whole number from 1 to a million.')
    return int(typed)


def _write(training: Training, rows: list[Row]) -> None:
    first = rows[0]
    paragraph(f"{first['workload']}: time to train {training.work.description}")
    print()
    write_filled(list(map(_cells, rows)), text={"Accelerator", "Basis"}, clip=["Accelerator"])
    nearest = {near["result_id"]: near for row in rows for near in row["nearest"]}
    print()
    measured = sorted(nearest.values(), key=lambda r: (r["accelerator"], r["accelerator_count"]))
    write_filled(
        list(map(_measured_cells, measured)),
        text={"Nearest measured", "Fastest of them"},
        clip=["Nearest measured"],
    )
    print()
    tested = max(row["backtested_on"] for row in rows)
    origin = f"sized on {tested:,} backtested predictions" if tested else "not backtested here"
    paragraph(f"From {counted(first['result_count'], 'result')}; the interval is {origin}.")
    for caveat in training.caveats():
        paragraph(caveat)


def _cells(row: Row) -> dict[str, str]:
    return {
        "Accelerator": row["accelerator"],
        "Count": f"{row['accelerator_count']:,}",
        "Time": duration(row["minutes"]),
        "90% interval": duration_range(row["minutes_low"], row["minutes_high"]),
        **{SPEED_HEADINGS[name]: figure(row[name]) for name in JOB_SIZES if row[name]},
        "Basis": row["basis"].replace("_", " "),
    }


def _measured_cells(row: Row) -> dict[str, str]:
    return {
        "Nearest measured": row["accelerator"],
        "Count": f"{row['accelerator_count']:,}",
        "Time": duration(row["minutes"]),
        "Round": row["round"] or "",
        "Median of": str(row["result_count"]) if row["round"] else "",
        "Fastest of them": row["result_id"],
    }
