"""The rows that a source has read from one item, and their validation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from pandera.pandas import DataFrameSchema

from trainrank.parsing.folder import Rejection
from trainrank.validation import Problem, screen


@dataclass(frozen=True)
class Batch:
    """Rows by table, as they were read. Columns `file` and `line` say where a bad row is from.

    It may lack any of its source's tables.
    """

    # The commit or hash of what was read.
    revision: str
    tables: Mapping[str, pd.DataFrame]
    rejections: Sequence[Rejection] = ()

    def validated(self, schemas: Iterable[DataFrameSchema], file: str = "") -> "Batch":
        """The batch with every table typed and checked, and what failed among its rejections."""
        tables, rejections = {}, list(self.rejections)
        for schema in (schema for schema in schemas if schema.name in self.tables):
            rows = self.tables[str(schema.name)]
            tables[str(schema.name)], problems = screen(schema, rows)
            for problem in problems:
                row = rows.loc[[problem.row]].iloc[0]
                line = None if pd.isna(row.get("line")) else int(row["line"])
                rejections.append(Rejection(str(row.get("file", file)), line, reason_of(problem)))
        return replace(self, tables=tables, rejections=rejections)


def reason_of(problem: Problem) -> str:
    """The problem as quarantine words it: a bad optional value does not cost its row."""
    return problem.reason + ("" if problem.rejects_row else "; left unknown")
