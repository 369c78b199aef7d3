"""Reads the tables that sacct prints, with a delimiter or in fixed widths, as jobs."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, takewhile
from typing import NamedTuple

from trainrank.errors import SourceRefusedError
from trainrank.parsing.folder import Rejection
from trainrank.sources.connected.sacct_job import COLUMNS, FORMAT, Job, is_step, job_of

COMMAND = f"TZ=UTC sacct -a -X -D -P -S now-7days -o {FORMAT}"
# The one order that is known without a header: that of Sonar, NordicHPC's monitor of clusters.
_SONAR = (
    "JobID|JobIDRaw|User|Account|State|Start|End|AveCPU|AveDiskRead|AveDiskWrite|AveRSS|AveVMSize|"
    "ElapsedRaw|ExitCode|Layout|MaxRSS|MaxVMSize|MinCPU|ReqCPUS|ReqMem|ReqNodes|Reservation|Submit|"
    "Suspended|SystemCPU|TimelimitRaw|UserCPU|NodeList|Partition|AllocTRES|Priority|JobName"
)
# The values of ExitCode, Suspended and AllocTRES in their places tell that order from another.
_SONAR_LINE = re.compile(
    r"\d[^|]*\|\d(?:[^|]*\|){12}\d+:\d+\|(?:[^|]*\|){9}[\d-]+:[\d:]+\|(?:[^|]*\|){5}(?:[^|]*=[^|]*)?\|"
)
# sacct does not quote, so these may hold the delimiter.
_FREE_TEXT = re.compile(r"jobname|constraints|.*comment|submitline|workdir|extra|std.*")
_TRIAL_LINES = 20
_ONLY_STEPS = "every row is a step of a job; did a spreadsheet turn ids such as 41 into 41.0?"


class Table(NamedTuple):
    """The known columns that sacct printed, and each job or the reason why its line is bad."""

    columns: list[str]
    jobs: Iterator[Job | Rejection]


def read_table(lines: Iterable[str], path: str) -> Table:
    """Raises SourceRefusedError if the lines are not a table of sacct's."""
    numbered = ((n, line.rstrip("\r\n")) for n, line in enumerate(lines, 1) if line.strip())
    first = list(islice(numbered, _TRIAL_LINES))
    del first[: _title_lines([line for _, line in first])]
    header, split = _layout([line for _, line in first])
    headings = split(header) if header.isascii() else []
    places = {COLUMNS[h.lower()]: n for n, h in enumerate(headings) if h.lower() in COLUMNS}
    if "State" not in places or not {"JobID", "JobIDRaw"} & places.keys():
        raise SourceRefusedError(
            f"{path} has no header with JobID and State. Save it with: {COMMAND}"
        )

    def jobs() -> Iterator[Job | Rejection]:
        has_jobs, first_step = False, None
        for number, line in chain(first, numbered):
            # Dumps that were appended to one file repeat their header.
            if line == header or _is_rule(line):
                continue
            try:
                row = split(line)
                if len(row) != len(headings):
                    raise ValueError(f"has {len(row)} cells for {len(headings)} columns")
                cells = {name: row[place] for name, place in places.items()}
                if is_step(cells):
                    first_step = first_step or number
                else:
                    has_jobs = True
                    yield job_of(cells, number)
            except (ValueError, csv.Error) as error:
                yield Rejection(path, number, str(error))
        if first_step and not has_jobs:
            yield Rejection(path, first_step, _ONLY_STEPS)

    return Table(list(places), jobs())


def _layout(lines: Sequence[str]) -> tuple[str, Callable[[str], list[str]]]:
    """The header of a table that starts with these lines, and how to split a line into cells."""
    if len(lines) > 1 and _is_rule(lines[1]):
        return lines[0], partial(_split_fixed, [m.span() for m in re.finditer("-+", lines[1])])
    header = lines[0][:10_000] if lines else ""
    if "jobid" not in header.lower() and any(map(_SONAR_LINE.match, lines)):
        header = _SONAR
    found = re.search(r'[^\w"]+', header.strip())
    delimiter = found[0] if found and found[0].strip() != "|" else "|"
    if delimiter in (",", ";", "\t") or (header.startswith('"') and len(delimiter) == 1):
        # As a spreadsheet saves it, with quotes around AllocTRES and NodeList.
        return header, lambda line: [
            c.strip() for c in next(csv.reader([line], delimiter=delimiter))
        ]
    free = [
        n for n, name in enumerate(header.lower().split(delimiter)) if _FREE_TEXT.fullmatch(name)
    ]
    return header, partial(_split, delimiter, header.count(delimiter) + 1, free)


def _split(delimiter: str, width: int, free: Sequence[int], line: str) -> list[str]:
    cells = [cell.strip() for cell in line.split(delimiter)]
    # With one column of free text, any further delimiter must be in that one.
    if len(free) == 1 and len(cells) > width:
        del cells[free[0] : free[0] + len(cells) - width]
    return cells


def _split_fixed(spans: Sequence[tuple[int, int]], line: str) -> list[str]:
    # sacct pads to a number of bytes, not of characters.
    data = line.encode(errors="surrogateescape")
    if any(data[end : end + 1].strip() for _, end in spans):
        raise ValueError("does not keep to the columns of the header")
    return [data[start:end].decode(errors="replace").strip() for start, end in spans]


def _title_lines(lines: Sequence[str]) -> int:
    """How many lines stand above the header without being jobs. One may be the command itself."""
    top = takewhile(lambda line: not re.match(r'\s*"?\d\S*[|,;\t]', line), lines)
    headers = (n for n, line in enumerate(top) if "jobid" in line.lower() and "sacct " not in line)
    return next(headers, 0)


def _is_rule(line: str) -> bool:
    return line.startswith("-") and not line.strip("- ")
