"""Naming and listing workloads, for the commands that take one."""

from trainrank.cli.output import Format, tell, write_records, write_table
from trainrank.errors import UserError, near_matches
from trainrank.rounds import round_order
from trainrank.rows import Row
from trainrank.warehouse.publications import Publication

_WORKLOADS = f"""
    select * from workloads
    order by {round_order("last_round")} desc nulls last, result_count desc, workload
"""
_AT_TARGET = """
    select bool_and(to_target) as all_do from results
    where source = $source and ($workload is null or workload = $workload)
"""


def find_workload(publication: Publication, typed: str) -> Row:
    by_name = {row["workload"]: row for row in publication.rows(_WORKLOADS)}
    alike = (row for name, row in by_name.items() if _key(name) == _key(typed))
    found = by_name.get(typed) or next(alike, None)
    if found is None:
        raise UserError(f'There is no workload "{typed}". {near_matches(typed, by_name)}')
    return found


def stop_at_target(publication: Publication, source: str, workload: str | None) -> bool:
    """Whether all runs of a workload, or of a whole source, train until they reach a quality."""
    asked = {"source": source, "workload": workload}
    return bool(publication.rows(_AT_TARGET, asked)[0]["all_do"])


def tell_warnings(
    publication: Publication, workload: str, *, with_vague_chips: bool = False
) -> None:
    for row in publication.rows("from warnings where workload = $name", {"name": workload}):
        # An earlier version's publication has no kinds.
        if with_vague_chips or row.get("kind") != "vague_accelerator":
            tell(row["warning"])


def list_workloads(publication: Publication, output: Format, top: int | None = None) -> None:
    workloads = publication.rows(_WORKLOADS)[:top]
    if not workloads:
        raise UserError("There is no workload yet: this publication has only telemetry.")
    if output != Format.TABLE:
        write_records(output, list(workloads[0]), workloads)
        return
    rows = [
        (
            row["workload"],
            row["title"] or ("" if row["is_benchmark"] else f"(compared by {row['measure']})"),
            "–".join(dict.fromkeys([row["first_round"] or "own", row["last_round"] or "own"])),
            row["result_count"],
        )
        for row in workloads
    ]
    columns = ["Workload", "Trains", "Rounds", "Results"]
    write_table(columns, rows, numeric=["Results"], clip=["Trains"])


def _key(name: str) -> str:
    return name.lower().replace("-", "_")
