"""Tells from a table's header and first rows whether it is telemetry, and which column is what."""

import re
from dataclasses import dataclass, field

from trainrank.errors import BadFileError, near_matches
from trainrank.sources.telemetry import headings, values
from trainrank.sources.telemetry.headings import READINGS, SENSORS, Producer

Rows = list[list[str]]

DMON = "dmon"
GPU_INDEX = re.compile(r"(?i)(?:(?:gpu|cuda|nvidia|card)[ :_-]?)?([0-9]{1,6})(?:[.,]0+)?")
_SMALL_INDEX = re.compile(GPU_INDEX.pattern.replace("{1,6}", "{1,2}"))
MIG_INSTANCE = re.compile(r"(?i)GPU[-_]C?I\b")
CLOCK_TIME = re.compile(r"\d{4}.*:|\d{10}")
# What tables of runs have, and logs do not: a run's time or speed, and what was run.
RUN_RESULT = re.compile(
    r"(?:.*[./]|train_|total_)?(?:minutes|hours|duration|runtime|throughput|time.?to.?train"
    r"|(?:tokens?|samples?|images?)[\W_]*(?:per|s(?:ec|$|\W)))",
    re.I,
)
_RUN_SUBJECT = re.compile(
    r"(?:.*\.)?(?:model|workload|benchmark|network|dataset|batch|(?:tokens|samples|images)$|gpus)",
    re.I,
)
_METRIC_HEADING = re.compile(r"(?:metric|field|sensor|variable)(?:name)?")
_VALUE_HEADING = re.compile(r"(?:metric|sample)?(?:value|val|reading)")
_FINE_TIME = re.compile(r":\d\d[.,]\d{3}|^\d+[.,]\d{3}|\d{13}")


@dataclass
class Layout:
    """Where a log keeps each field. A long log has a `metric` and a `value` for its readings."""

    # CSV, dmon, text, JSON and so on.
    container: str
    header: list[str]
    mapped: dict[str, str]
    producer: Producer | None
    places: dict[str, int] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    # Whether times have milliseconds, so that no two samples of one GPU share one.
    has_fine_times: bool = False
    # Whether the GPU column holds indexes, so that any other text in it is a fault.
    has_indexes: bool = False

    @property
    def is_long(self) -> bool:
        return "metric" in self.places

    @property
    def format(self) -> str:
        if self.container == DMON:
            return "dmon telemetry"
        kind = "long" if self.is_long else self.producer.name if self.producer else ""
        return f"{kind} telemetry as {self.container}".strip()

    def heading(self, name: str) -> str:
        return self.header[self.places[name]]

    def unknown_headings(self) -> list[str]:
        """The headings that are not understood, unlike a second choice for a field."""
        misfits = [h for h in self.header if not _has_fitting_unit(h, self.producer)]
        unknown = [h for h in self.header if not headings.meaning(h, self.producer)]
        placed = {self.heading(name) for name in self.places}
        return [heading for heading in misfits + unknown if heading not in placed]

    def extend(self, more: list[str]) -> None:
        """Adds headings that first appear after the first rows, as the names in JSON may."""
        if not more:
            return
        self.header += more
        wider = layout_of(self.container, self.header, [], self.mapped)
        for name, place in wider.places.items():
            if name in READINGS and name not in self.places and not self.is_long:
                self.places[name], self.units[name] = place, wider.units[name]


def layout_of(container: str, header: list[str], rows: Rows, mapped: dict[str, str]) -> Layout:
    """What a table's columns would hold, if it is telemetry."""
    layout = Layout(container, header, mapped, headings.producer_of(header))
    found, lowered = headings.candidates(header), [heading.lower() for heading in header]
    places = {name: lowered.index(c.lower()) for name, c in mapped.items() if c.lower() in lowered}
    if not SENSORS & (found.keys() | places.keys()):
        places |= _long_places(header, rows, mapped)
    for name, choices in found.items():
        free = [place for place in choices if place not in places.values()]
        free = [place for place in free if _has_fitting_unit(header[place], layout.producer)]
        if free and name not in mapped:
            places[name] = next((p for p in free if _suits(name, _cells(rows, p))), free[0])
    # Prometheus's name for the address that it scraped.
    if "metric" in places and "host" not in places and "instance" in lowered:
        places["host"] = lowered.index("instance")
    layout.places = places
    layout.units = {name: headings.split_unit(header[place])[1] for name, place in places.items()}
    times = _cells(rows, places["timestamp"]) if "timestamp" in places else []
    layout.has_fine_times = any(map(_FINE_TIME.search, times))
    layout.has_indexes = "gpu" in places and _suits("gpu", _cells(rows, places["gpu"]))
    return layout


def is_telemetry(layout: Layout, rows: Rows) -> bool:
    """Whether this is a sensor log, and not a table of runs with their power and duration."""
    if layout.mapped:
        # Mapping a column declares a log. In a long one, a mapped reading is a metric.
        missing = layout.mapped.keys() - layout.places.keys()
        return missing <= set(READINGS) if layout.is_long else not missing
    if layout.is_long:
        return _is_long_log(layout, rows)
    sensors = SENSORS & layout.places.keys()
    if not sensors or (layout.producer and _is_own_output(layout)):
        return bool(sensors)
    if layout.container == DMON:
        return "gpu" in layout.places and len(sensors) > 1
    if names_runs(layout.header) or _names_models(layout, rows):
        return False
    is_timed = "timestamp" in layout.places
    return has_clock(layout, rows) or (
        "temp_c" in sensors and (is_timed or _is_numbered(layout, rows))
    )


def is_value_heading(heading: str) -> bool:
    return bool(_VALUE_HEADING.fullmatch(headings.split_unit(heading)[0]))


def names_runs(names: list[str]) -> bool:
    return any(RUN_RESULT.match(name) or _RUN_SUBJECT.match(name) for name in names)


def has_clock(layout: Layout, rows: Rows) -> bool:
    place = layout.places.get("timestamp")
    return place is not None and any(map(CLOCK_TIME.search, _cells(rows[:5], place)))


def missing_column(header: list[str], mapped: dict[str, str]) -> BadFileError:
    missing = next((column for column in mapped.values() if column not in header), "")
    return BadFileError(f'has no column "{missing}". {near_matches(missing, header)}')


def _cells(rows: Rows, place: int) -> list[str]:
    return [row[place] for row in rows]


def _are_most(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells) or not cells


def _has_fitting_unit(heading: str, producer: Producer | None) -> bool:
    found = headings.meaning(heading, producer)
    return not found or values.unit_fits(found[0], headings.split_unit(heading)[1])


def _suits(name: str, cells: list[str]) -> bool:
    """Whether a column is worth choosing over another for the same field."""
    if name == "gpu":
        return _are_most(GPU_INDEX, cells)
    return not all(map(values.UNKNOWN.match, cells))


def _long_places(header: list[str], rows: Rows, mapped: dict[str, str]) -> dict[str, int]:
    """The columns of a long table: that with sensors' names in it, and that of their values."""
    names = [headings.split_unit(heading)[0] for heading in header]
    value = next((p for p, heading in enumerate(header) if is_value_heading(heading)), None)
    if value is None:
        return {}
    by_cells = [p for p in range(len(header)) if _has_sensor_names(_cells(rows, p), mapped)]
    by_heading = [p for p, name in enumerate(names) if _METRIC_HEADING.fullmatch(name)]
    metric = min(by_cells or by_heading, key=lambda place: place not in by_heading, default=None)
    units = {"unit": names.index("unit")} if "unit" in names else {}
    return {} if metric is None else {"metric": metric, "value": value, **units}


def _has_sensor_names(cells: list[str], mapped: dict[str, str]) -> bool:
    names = [cell for cell in set(cells) if cell[:1].isalpha()]
    return any(headings.metric_meaning(n, mapped) or headings.producer_of([n]) for n in names)


def _is_long_log(layout: Layout, rows: Rows) -> bool:
    metrics = sorted(set(_cells(rows, layout.places["metric"])))
    if headings.producer_of(metrics):
        return True
    if names_runs(layout.header + metrics) or _names_models(layout, rows):
        return False
    # The first rows may all be of a metric that is of no use, and then the GPU's number tells.
    signs = [_has_sensor_names(metrics, {}), _is_numbered(layout, rows)]
    return "timestamp" in layout.places and (any(signs) if has_clock(layout, rows) else all(signs))


def _is_own_output(layout: Layout) -> bool:
    """Whether a tool's headings settle it. A run's record in JSON may quote that tool's output."""
    is_text = layout.container in ("CSV", DMON, "text")
    is_nvidia = layout.producer is not None and not layout.producer.name
    return (is_text and is_nvidia) or not any(map(RUN_RESULT.match, layout.header))


def _is_numbered(layout: Layout, rows: Rows) -> bool:
    return "gpu" in layout.places and _are_most(_SMALL_INDEX, _cells(rows, layout.places["gpu"]))


def _names_models(layout: Layout, rows: Rows) -> bool:
    """Whether the GPU column has names such as H100, as a table of runs does."""
    if "gpu" not in layout.places or _is_numbered(layout, rows):
        return False
    return not rows[0][layout.places["gpu"]].startswith(("GPU-", "MIG-"))
