"""Reads a cloud's vms.csv from SkyPilot's catalog, and makes a plain price table of it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import median

import pandas as pd

from trainrank.parsing.column_matching import Match, tidy
from trainrank.parsing.column_values import parse_columns
from trainrank.parsing.fields import FIELDS
from trainrank.parsing.headings import words_of
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import Record, Sheet, cell_of, sheet_of_records
from trainrank.rows import grouped
from trainrank.text import counted
from trainrank.validation import typed_rows

# By heading: the field of _Row, and the field that it is parsed as.
_COLUMNS = {
    "instancetype": ("instance", "system"),
    "acceleratorname": ("accelerator", "accelerator"),
    # A count may be a fraction of a GPU, and pue is a field of plain numbers.
    "acceleratorcount": ("count", "pue"),
    "gpuinfo": ("description", "error_message"),
    "region": ("region", "region"),
    "availabilityzone": ("zone", "zone"),
    "price": ("on_demand", "price_per_instance_hour"),
    "spotprice": ("spot", "price_per_instance_hour"),
}
_ALWAYS = _COLUMNS.keys() - {"availabilityzone", "gpuinfo"}
# Google's machine types, which it prices apart from their accelerators.
_HOSTS = {
    "A100": {n: f"a2-highgpu-{n}g" for n in (1, 2, 4, 8)} | {16: "a2-megagpu-16g"},
    "A100-80GB": {n: f"a2-ultragpu-{n}g" for n in (1, 2, 4, 8)},
    "H100": {n: f"a3-highgpu-{n}g" for n in (1, 2, 4, 8)},
    "H100-MEGA": {8: "a3-megagpu-8g"},
    "H200": {8: "a3-ultragpu-8g"},
    "B200": {8: "a4-highgpu-8g"},
    "L4": {1: "g2-standard-4", 2: "g2-standard-24", 4: "g2-standard-48", 8: "g2-standard-96"},
}
# What Google's names mean in the catalog.
_MEANT = {"A100": "A100-40GB", "H100-MEGA": "H100"}
# Spot prices are rounded to four decimals, and some equal the price on demand.
_ROUNDING = 1.001
# Real regions differ by a quarter or so. Taking the cheapest would pick out the catalog's errors.
_LEAST_OF_USUAL = 2 / 3


@dataclass(frozen=True)
class _Row:
    line: int | None
    instance: str | None = None
    accelerator: str | None = None
    count: float | None = None
    description: str | None = None
    region: str | None = None
    zone: str | None = None
    on_demand: float | None = None
    spot: float | None = None


@dataclass
class Remarks:
    """The rows that give no price or lose one, by line, and sentences on the rest."""

    rejected: list[tuple[int | None, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_skypilot(sheet: Sheet) -> bool:
    return {"".join(words_of(name)) for name in sheet.header} >= _ALWAYS


def plain_prices(sheet: Sheet, options: Options) -> tuple[Sheet, Remarks]:
    """One row per instance, term and distinct price in a region, under the fields' own names."""
    remarks = Remarks(notes=["Read as SkyPilot's list, whose prices are per instance and hour."])
    rows = _parsed(tidy(sheet), options, remarks)
    hosts = {(row.instance, row.zone): row for row in rows if not row.accelerator}
    priced = list(_priced([row for row in rows if row.accelerator], remarks))
    whole = list(_plausible(list(_with_hosts(priced, hosts, remarks)), remarks))
    if hosts:
        remarks.notes.append(f"No price of their own: {counted(len(hosts), 'row')} without a GPU.")
    records = sorted(_records(whole), key=lambda record: record[0] or 0)
    return replace(sheet_of_records(records), names_fields=True), remarks


def _parsed(sheet: Sheet, options: Options, remarks: Remarks) -> list[_Row]:
    matches = {}
    for place, heading in enumerate(sheet.header):
        if known := _COLUMNS.get("".join(words_of(heading))):
            name, parsed_as = known
            typed = replace(FIELDS[parsed_as], name=parsed_as if name == "description" else heading)
            matches[name] = Match(typed, None, sheet.columns[place], (place,), heading)
    columns = parse_columns(sheet, matches, options)
    faults = {row: why for column in columns.values() for row, why in column.faults.items()}
    remarks.rejected += [(sheet.lines[row], why) for row, why in faults.items()]
    values = pd.DataFrame({name: column.values for name, column in columns.items()})
    lines = pd.array(sheet.lines, dtype="Int64")
    return typed_rows(_Row, values.assign(line=lines).drop(index=list(faults)))


def _priced(rows: list[_Row], remarks: Remarks) -> Iterator[_Row]:
    """The rows that have a price, and whose two prices do not contradict each other."""
    for row in rows:
        if not (row.on_demand or row.spot):
            remarks.rejected.append((row.line, "has neither a price nor a spot price"))
        elif row.on_demand and row.spot and row.spot > _ROUNDING * row.on_demand:
            prices = f"{row.spot:g} on spot and {row.on_demand:g} on demand"
            remarks.rejected.append((row.line, f"implausible: it costs {prices}"))
        else:
            yield row


def _with_hosts(
    rows: list[_Row], hosts: dict[tuple[str | None, str | None], _Row], remarks: Remarks
) -> Iterator[_Row]:
    """Adds its machine's price to each row that prices accelerators alone, as Google's do."""
    for row in rows:
        if row.instance:
            yield row
            continue
        machine = _HOSTS.get(str(row.accelerator).upper(), {}).get(int(row.count or 0))
        host = hosts.get((machine, row.zone))
        if machine and host:
            # A host may cost 0, when the accelerators' price includes it.
            on_demand, spot = (
                round(own + more, 8) if own and more is not None else None
                for own, more in ((row.on_demand, host.on_demand), (row.spot, host.spot))
            )
            yield replace(row, instance=machine, on_demand=on_demand, spot=spot)
        else:
            lack = f"{machine} has none in {row.zone}" if machine else "its machine is not known"
            remarks.rejected.append((row.line, f"the price is without a machine, and {lack}"))


def _plausible(rows: list[_Row], remarks: Remarks) -> Iterator[_Row]:
    """The rows but for those far below what their accelerator costs in the cloud's regions."""
    for alike in grouped(rows, lambda row: (row.accelerator, row.instance)).values():
        by_region = {row.region: row.on_demand for row in alike if row.on_demand}
        usual = median(by_region.values()) if by_region else 0
        for row in alike:
            if row.on_demand and row.on_demand < _LEAST_OF_USUAL * usual:
                regions = f"{usual:g} is usual in {counted(len(by_region), 'region')}"
                reason = f"implausible: it costs {row.on_demand:g}, where {regions}"
                remarks.rejected.append((row.line, reason))
            else:
                yield row


def _records(rows: list[_Row]) -> Iterator[tuple[int | None, Record]]:
    for term, name in (("on-demand", "on_demand"), ("spot", "spot")):
        keyed = [
            ((r.instance, r.accelerator, r.count, r.region, getattr(r, name)), r) for r in rows
        ]
        zones = Counter(key for key, _ in keyed)
        for key, row in dict(reversed(keyed)).items():
            if price := getattr(row, name):
                cells = {
                    "system": row.instance,
                    "accelerator": _MEANT.get(str(row.accelerator).upper(), row.accelerator),
                    "accelerator_count": row.count,
                    "memory_gb": _memory_gb(row.description),
                    "region": row.region,
                    "zone": row.zone if zones[key] == 1 else None,
                    "term": term,
                    "price_per_instance_hour": price,
                    "currency": "USD",
                }
                yield row.line, {heading: cell_of(cell) for heading, cell in cells.items()}


def _memory_gb(description: str | None) -> float | None:
    """One accelerator's memory. The description is JSON or Python, and says 0 for unknown."""
    found = re.search(r"SizeInMiB\W+(\d{1,9})", description or "", re.I)
    return (round(int(found[1]) / 1024) or None) if found else None
