"""Draws what a home holds."""

from trainrank.answers.contents import Contents
from trainrank.cli.render.table import Part, Table


def draw_contents(answer: Contents) -> list[Part]:
    cells = [
        {"Evidence": row.evidence, "Count": f"{row.count:,}" if row.count else "none"}
        | {"Used by": f"trainrank {row.command}" * bool(row.count)}
        for row in answer.records
    ]
    return [Table(cells, {"Evidence", "Used by"})]
