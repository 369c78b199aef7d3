"""trainrank layouts."""

from trainrank.cli.filters import Filters
from trainrank.cli.output import Format, paragraph, tell, write_filled, write_records
from trainrank.cli.workloads import find_workload
from trainrank.errors import UserError
from trainrank.models.ranking.ties import is_tied
from trainrank.report.phrases import layout_cells
from trainrank.rows import Row, grouped
from trainrank.text import change, configuration, counted, figure, if_known, interval
from trainrank.warehouse.publications import Publication

_LAYOUTS = """
    from parallel_layouts where $workload is null or workload = $workload
    order by
        count(*) over (partition by group_id) desc, workload, accelerator, accelerator_count,
        group_id, rank, outcome desc, tensor_parallel, pipeline_parallel, layout_id
"""
_EFFECTS = """
    from layout_effects where group_id = $group order by choice, try_cast(level as double), level
"""
_TEXT = {"#", "Sharding", "Workload", "Hardware", "Setup", "By"}
_MOST_ROWS = 30
_LEGEND = "TP, PP, CP, EP, DP: tensor, pipeline, context, expert and data degrees."


def show_layouts(
    publication: Publication, typed: str | None, filters: Filters, output: Format
) -> None:
    # A workload whose every run failed has layouts, but no result by which to be found.
    every = publication.rows(_LAYOUTS, {"workload": typed})
    if typed and not every:
        every = publication.rows(
            _LAYOUTS, {"workload": find_workload(publication, typed)["workload"]}
        )
    rows = filters.apply(every) if every else []
    if not rows:
        raise UserError(
            f"No layout is known{f' with {filters}' if every else ' here'}. Add runs that state"
            " tensor_parallel, pipeline_parallel, sharding or micro_batch_size, failed ones too."
        )
    if output != Format.TABLE:
        write_records(output, list(rows[0]), rows)
        return
    own = list(grouped((r for r in rows if r["source"] == "inhouse"), "group_id").values())
    if own and (len(own[0]) > 1 or len(own) == 1):
        _write_group(publication, own.pop(0))
    if own:
        _write_firsts("Your best layout on each hardware and setup", own)
        tell("Choose a group with a workload, --accelerator, --count or --setup.")
    if public := [[row] for row in rows if row["source"] == "mlperf"]:
        _write_firsts("The fastest MLPerf results that logged their layout", public)
        paragraph(" ".join(publication.manifest["notices"]))
    paragraph(_LEGEND)


def _speed(row: Row) -> dict[str, str]:
    rates = {"Tokens/s": row["tokens_per_second"], "Samples/s": row["samples_per_second"]}
    rates = {name: rate for name, rate in rates.items() if rate and not row["round"]}
    heading, value = next(iter(rates.items()), ("Minutes", row["minutes"]))
    cells = dict.fromkeys(["Tokens/s", "Samples/s", "Minutes"], "")
    return cells | {heading: figure(value) if value else "", "MFU": if_known(row["mfu"], ".0%")}


def _place(row: Row, best: Row) -> str:
    if row["outcome"] != "success":
        return "OOM" if row["outcome"] == "out_of_memory" else "failed"
    errors = row["relative_error"], best["relative_error"]
    speed = row["relative_speed"]
    is_level = row is not best and speed and None not in errors and is_tied(1 / speed, *errors)
    marks = "=" * bool(is_level) + "!" * bool(row["failed_count"])
    return f"{row['rank'] or '?'}{marks}"


def _write_group(publication: Publication, group: list[Row]) -> None:
    best = group[0]
    title = ", ".join(filter(None, [f"{best['workload']} on {configuration(best)}", best["setup"]]))
    failed = [row for row in group if row["outcome"] != "success"]
    paragraph(f"{title}: {counted(len(group), 'layout')}, of which {len(failed):,} failed")
    print()
    shown = group[: min(len(group) - len(failed), _MOST_ROWS)] + failed[:_MOST_ROWS]
    cells = [
        {"#": _place(row, best), **layout_cells(row), **_speed(row)}
        | {"Of best": if_known(row["relative_speed"], ".0%")}
        | {"kJ": figure(row["job_energy_kj"]) if row["job_energy_kj"] else ""}
        | {"Δ°C": if_known(row["temp_spread_c"], ".0f")}
        for row in shown
    ]
    write_filled(cells, text=_TEXT, clip=["Sharding"])
    print()
    if any(row["failed_count"] and row["outcome"] == "success" for row in shown):
        paragraph("!: some of its runs failed.")
    if effects := publication.rows(_EFFECTS, {"group": best["group_id"]}):
        write_filled(list(map(_effect_cells, effects)), text={"Choice"}, clip=["Choice"])
        print()
        paragraph(
            "=: within noise of the best. Pairs: of layouts that ran and differ in no other choice."
            " OOM: how many layouts with that value ran out of memory."
        )
        print()
    if len(shown) < len(group):
        tell(f"Showing {len(shown)} of {len(group):,}; --format csv has all.")


def _effect_cells(row: Row) -> dict[str, str]:
    return {
        "Choice": f"{row['choice']} {row['base_level']} → {row['level']}",
        "Speed": "" if row["effect"] is None else change(row["effect"]),
        "95% interval": interval(row, "effect") if row["matches"] else "",
        "Pairs": str(row["matches"]),
        "OOM": f"{row['out_of_memory_count']} of {row['layout_count']}",
    }


def _write_firsts(title: str, groups: list[list[Row]]) -> None:
    more = f" ({_MOST_ROWS} of {len(groups):,})" * (len(groups) > _MOST_ROWS)
    paragraph(title + more)
    print()
    has_names = len({group[0]["workload"] for group in groups}) > 1
    cells = [
        {"Workload": row["workload"] * has_names, "Hardware": configuration(row)}
        | {"Setup": row["setup"] or ""}
        | (layout_cells(row) | {"DP": "", "Ckpt": ""} if has_names else layout_cells(row))
        | _speed(row)
        | {"Round": row["round"] or "", "#": "" if row["rank"] else _place(row, row)}
        for row, *_ in groups[:_MOST_ROWS]
    ]
    write_filled(cells, text=_TEXT, clip=["Sharding", "Setup", "Workload", "Hardware"])
    print()
