"""trainrank power."""

from collections.abc import Iterator

from trainrank.cli.filters import Filters
from trainrank.cli.output import Format, paragraph, tell, write_filled, write_records
from trainrank.cli.workloads import find_workload, tell_warnings
from trainrank.errors import UserError
from trainrank.measures import KJ_PER_KWH
from trainrank.models.power.budget import Terms, best_in_budget, judge_sweep
from trainrank.report.phrases import power_contrast, setting, sweep_name
from trainrank.rows import Row, grouped
from trainrank.text import change, configuration, counted, figure, interval
from trainrank.warehouse.publications import Publication

_SWEEPS = """
    select *, if(lever = 'clock_mhz', clock_mhz, power_cap_w) as setting from power_sweeps
    where $workload is null or workload = $workload
    order by
        workload, accelerator, accelerator_count, global_batch_size, optimizer, sweep_id,
        setting desc
"""
_MEASURED_ENERGY = """
    select
        workload, accelerator, accelerator_count, round, submitter, minutes, energy_kj,
        energy_kj / 60 / minutes as mean_power_kw, result_id
    from results
    where is_verified and refiled_of is null and energy_kj is not null
        and ($workload is null or workload = $workload)
    order by workload, energy_kj
"""
_MOST_DETAILED, _MOST_LISTED = 2, 20
_HOW = (
    "To find your own best cap, run one job under several (nvidia-smi -pl), and add the runs with"
    " power_cap_w, a time or throughput, and average_power_w or energy_kj."
)


def show_power(
    publication: Publication,
    typed: str | None,
    filters: Filters,
    chosen: dict[str, object],
    terms: Terms,
    output: Format,
) -> None:
    """`chosen` has values that a sweep's columns must equal."""
    workload = find_workload(publication, typed) if typed else None
    asked = {"workload": workload and workload["workload"]}
    every, measured = publication.rows(_SWEEPS, asked), publication.rows(_MEASURED_ENERGY, asked)
    rows = [r for r in filters.apply(every) if chosen.items() <= r.items()] if every else []
    if every and not rows:
        raise UserError("No sweep fits these options; leave some out to see them all.")
    sweeps = [judge_sweep(sweep, terms) for sweep in grouped(rows, "workload", "sweep_id").values()]
    if len(names := {row["workload"] for row in rows}) == 1:
        tell_warnings(publication, names.pop())
    if output != Format.TABLE:
        rows = [row for sweep in sweeps for row in sweep] or (measured if workload else [])
        write_records(output, list(rows[0]) if rows else [], rows)
        return
    if len(sweeps) > _MOST_DETAILED:
        _write_overview(sweeps, terms)
    for sweep in sweeps if len(sweeps) <= _MOST_DETAILED else []:
        _write_sweep(sweep, terms)
    if not sweeps:
        paragraph(f"There is no sweep here. {_HOW}")
        print()
    if workload["is_benchmark"] if workload else not (chosen or str(filters)):
        _write_public(publication, measured)


def _marked(sweep: list[Row], mark: str) -> Row | None:
    return next((row for row in sweep if row[mark]), None)


def _write_overview(sweeps: list[list[Row]], terms: Terms) -> None:
    paragraph(f"{counted(len(sweeps), 'sweep')}, each against its highest setting")
    print()
    # Each workload gets a line before any gets a second.
    by_workload = grouped(({"workload": s[0]["workload"], "rows": s} for s in sweeps), "workload")
    share = max(_MOST_LISTED // len(by_workload), 1)
    shown = [one["rows"] for own in by_workload.values() for one in own[:share]][: 2 * _MOST_LISTED]
    cells = [_overview_cells(sweep, terms, has_name=len(by_workload) > 1) for sweep in shown]
    write_filled(cells, text={"Sweep", "Workload", "On"}, clip=["Workload", "On"])
    print()
    more = f"Showing {len(shown)}. " * (len(shown) < len(sweeps))
    tell(f"{more}Choose one with a workload, --accelerator and --batch, or with --sweep.")


def _overview_cells(sweep: list[Row], terms: Terms, *, has_name: bool) -> dict[str, str]:
    top, least = sweep[0], _marked(sweep, "is_lowest_energy")
    best = best_in_budget(sweep)
    last = best if terms.budget_w else _marked(sweep, "is_lowest_tolerated")
    heading = "In budget" if terms.budget_w else f"Within {terms.slowdown:.0%}"
    return {
        "Sweep": top["sweep_id"],
        "Workload": top["workload"] * has_name,
        "On": top["accelerator"],
        "Batch": str(top["global_batch_size"] or ""),
        "Least at": setting(least) if least else "",
        "Energy": change(-least["energy_saving"]) if least else "",
        "Time": change(least["slowdown"]) if least else "",
        heading: setting(last) if last else "",
    }


def _write_sweep(sweep: list[Row], terms: Terms) -> None:
    top = sweep[0]
    paragraph(f"{sweep_name(top)}, against {setting(top)}")
    print()
    write_filled(list(map(_cells, sweep)), text={""}, clip=[""])
    print()
    for sentence in _findings(sweep, terms):
        paragraph(sentence)
    print()


def _cells(row: Row) -> dict[str, str]:
    def with_noise(value: float, high: float | None) -> str:
        return f"{value + 0:+.2%}" + ("" if high is None else f" ±{abs(high - value):.1%}")

    saving, most = row["energy_saving"], row["energy_saving_high"]
    return {
        "Setting": setting(row),
        "Drawn W": f"{row['average_power_w']:.0f}" if row["average_power_w"] else "",
        "Time": with_noise(row["slowdown"], row["slowdown_high"]),
        "Energy": "" if saving is None else with_noise(0 - saving, most and -most),
        "Runs": str(row["run_count"]),
        "In budget": f"{row['accelerators_in_budget']:,}" if row["accelerators_in_budget"] else "",
        "Training": "" if row["budget_gain"] is None else change(row["budget_gain"]),
        "": "Pareto" if row["is_pareto"] else "",
    }


def _findings(sweep: list[Row], terms: Terms) -> Iterator[str]:
    for mark, title in {
        "is_lowest_energy": "Least energy",
        "is_lowest_energy_time": "Least energy × time",
        "is_lowest_tolerated": f"Lowest within {terms.slowdown * 100:g}% more time",
    }.items():
        if row := _marked(sweep, mark):
            saving = row["energy_saving"]
            energy = "" if saving is None else f"{0 - saving:+.2%} energy, "
            yield f"{title}: {setting(row)} ({energy}{row['slowdown']:+.2%} time)."
    if count := sweep[0]["uncapped_count"]:
        yield f"Left out for want of a power_cap_w: {counted(count, 'like result')}, maybe faster."
    if not _marked(sweep, "is_lowest_energy"):
        yield "Energy is unknown: these runs state neither energy_kj nor average_power_w."
    if all(row["slowdown_high"] is None for row in sweep):
        yield "No setting was repeated, so a difference of a percent or two may be noise."
    if terms.budget_w:
        yield _in_budget(sweep, terms)


def _in_budget(sweep: list[Row], terms: Terms) -> str:
    best, top = best_in_budget(sweep), sweep[0]
    budget = f"{figure((terms.budget_w or 0) / 1000)} kW"
    if best is None:
        return f"No setting with a known power fits one job into {budget}."
    if best is top:
        return f"Within {budget}, more accelerators at a lower setting do not train more."
    many = f"{best['accelerators_in_budget']:,} accelerators at {setting(best)}"
    if best["budget_gain"] is None:
        return f"Within {budget}, {many} train most; {setting(top)} does not fit."
    hosts = (
        ""
        if terms.overhead_w
        else " Hosts count for nothing here; add their share with --overhead."
    )
    return (
        f"Within {budget}, {many} train {best['budget_gain']:.0%} more than"
        f" {top['accelerators_in_budget']:,} at {setting(top)}, as separate jobs. As one job, they"
        f" must keep {1 / (1 + best['budget_gain']):.0%} efficiency to break even.{hosts}"
    )


def _write_public(publication: Publication, measured: list[Row]) -> None:
    effects = publication.rows("from power_effects")
    if measured:
        paragraph("MLPerf results with measured energy, for the whole system")
        print()
        cells = list(map(_measured_cells, measured[: 2 * _MOST_LISTED]))
        write_filled(cells, text={"Workload", "Hardware", "By"}, clip=["By", "Hardware"])
        print()
    if effects:
        paragraph(
            "Time to train in MLPerf, at equal workload, chip, count and round; submitters differ"
        )
        print()
        write_filled(list(map(_effect_cells, effects)), text={"With", ""}, clip=["With"])
        print()
    if measured or effects:
        paragraph(" ".join(publication.manifest["notices"]))


def _measured_cells(row: Row) -> dict[str, str]:
    return {
        "Workload": row["workload"],
        "Hardware": configuration(row),
        "Minutes": figure(row["minutes"]),
        "kWh": figure(row["energy_kj"] / KJ_PER_KWH),
        "kW": figure(row["mean_power_kw"]),
        "Round": row["round"],
        "By": row["submitter"],
    }


def _effect_cells(row: Row) -> dict[str, str]:
    return {
        "With": power_contrast(row),
        "Time": change(row["effect"]),
        "95% interval": interval(row, "effect"),
        "Of": str(row["matches"]),
        "": "may be none" if row["effect_low"] <= 0 <= row["effect_high"] else "",
    }
