"""A round's rows on their way to the store: raw as read, then validated."""

from dataclasses import dataclass, replace

import pandas as pd
import pyarrow

from trainrank.rows import Row
from trainrank.schemas.columns import to_arrow
from trainrank.schemas.mlperf import MLPERF_REJECTIONS, ROUND_TABLES
from trainrank.sources.mlperf.bundle import RoundVersion
from trainrank.validation import screen


@dataclass(frozen=True)
class RoundData:
    version: RoundVersion
    tables: dict[str, pd.DataFrame]

    def as_arrow(self) -> dict[str, pyarrow.Table]:
        return {str(s.name): to_arrow(s, self.tables[str(s.name)]) for s in ROUND_TABLES}


def from_rows(version: RoundVersion, rows: dict[str, list[Row]]) -> RoundData:
    frames = {name: pd.DataFrame(table, dtype=object) for name, table in rows.items()}
    return RoundData(version, {n: frame.assign(round=version.round) for n, frame in frames.items()})


def validate(raw: RoundData) -> RoundData:
    """Every table typed and checked, with what failed added to the rejections."""
    tables, rejections = {}, raw.tables["mlperf_rejections"].to_dict("records")
    for schema in ROUND_TABLES:
        if schema is not MLPERF_REJECTIONS:
            rows = raw.tables[str(schema.name)]
            tables[str(schema.name)], problems = screen(schema, rows)
            rejections += [
                {
                    "round": raw.version.round,
                    "path": rows.at[problem.row, "path"],
                    "reason": problem.reason + ("" if problem.rejects_row else "; left unknown"),
                }
                for problem in problems
            ]
    tables["mlperf_rejections"], _ = screen(
        MLPERF_REJECTIONS, pd.DataFrame(rejections, dtype=object)
    )
    return replace(raw, tables=tables)
