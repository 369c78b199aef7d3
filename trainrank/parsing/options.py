"""Parses a file's --set and --map options, and stores them beside the file in the inbox."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from trainrank.errors import UserError
from trainrank.files import read_toml
from trainrank.parsing.entry import Entry
from trainrank.parsing.fields import field_named

# These say how to read a file, and are no fields.
STYLES = {"decimal": (".", ","), "dates": ("dmy", "mdy")}
# Only telemetry has these: values for --set, and columns for --map.
_TELEMETRY_VALUES = ("host", "interval_s")
_TELEMETRY_COLUMNS = ("timestamp", "gpu", "temp_c", "power_w", "utilization")
_NOT_FIELDS = {*STYLES, *_TELEMETRY_VALUES, *_TELEMETRY_COLUMNS}


@dataclass(frozen=True)
class Options:
    """A file's options: `values` from --set, and `columns` from --map."""

    values: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    # Hash of where the file came from, to tell an edit from another file of the same name.
    origin: str = ""
    # For a connection's runs, whose accelerator and count another source may tell.
    may_lack_hardware: bool = False

    def __post_init__(self) -> None:
        for name, choices in STYLES.items():
            if self.values.get(name, choices[0]) not in choices:
                quoted = " or ".join(f'"{choice}"' for choice in choices)
                raise UserError(f'{name} is "{self.values[name]}"; expected {quoted}.')
        interval = self.values.get("interval_s", "1")
        if not re.fullmatch(r"(?=.*[1-9])\d{0,6}\.?\d{1,6}", interval):
            raise UserError(f'interval_s is "{interval}"; expected seconds, as 0.5.')
        named = [field_named(name)[0].name for name in (*self.constants, *self.run_columns)]
        for name in named:
            if named.count(name) > 1:
                raise UserError(f"{name} is given twice; keep one --set or --map for it.")

    @property
    def constants(self) -> dict[str, str]:
        skipped = (*STYLES, *_TELEMETRY_VALUES)
        return {name: value for name, value in self.values.items() if name not in skipped}

    @property
    def run_columns(self) -> dict[str, str]:
        return {name: text for name, text in self.columns.items() if name not in _TELEMETRY_COLUMNS}

    @property
    def sensor_columns(self) -> dict[str, str]:
        return {name: text for name, text in self.columns.items() if name in _TELEMETRY_COLUMNS}

    def over(self, earlier: "Options") -> "Options":
        """These options, plus the earlier ones that concern other fields and columns."""
        given = {_subject(name) for name in (*self.values, *self.columns)}
        values, columns = (
            {name: text for name, text in pairs.items() if _subject(name) not in given}
            for pairs in (earlier.values, earlier.columns)
        )
        kept = {name: text for name, text in columns.items() if text not in self.columns.values()}
        return Options(values | self.values, kept | self.columns)

    def as_toml(self) -> str:
        lines = [f"origin = {_quoted(self.origin)}"]
        for title, pairs in (("set", self.values), ("map", self.columns)):
            lines += ["", f"[{title}]", *(f"{name} = {_quoted(v)}" for name, v in pairs.items())]
        return "\n".join(lines) + "\n"


def parse_options(values: list[str], columns: list[str]) -> Options:
    return Options(_pairs("--set", values), _pairs("--map", columns))


def stored_options(entry: Entry) -> Options:
    return load_options(entry.options_file) if entry.options_file.exists() else Options()


def load_options(path: Path) -> Options:
    document = read_toml(path)
    origin, values, columns = (document.pop(name, {}) for name in ("origin", "set", "map"))
    if document or not isinstance(values, dict) or not isinstance(columns, dict):
        raise UserError(f"{path.name}: expected only the tables [set] and [map].")
    for name, value in values.items():
        if name.endswith("_version") and not isinstance(value, str):
            raise UserError(f"{path.name}: put {name} in quotes, or 2.10 would be read as 2.1.")
    texts = ({name: str(value) for name, value in pairs.items()} for pairs in (values, columns))
    return Options(next(texts), next(texts), str(origin or ""))


def _subject(name: str) -> str:
    return name if name in _NOT_FIELDS else field_named(name)[0].name


def _pairs(option: str, typed: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in typed:
        name, _, value = text.encode(errors="replace").decode().partition("=")
        name, value = name.strip().lower().replace("-", "_"), value.strip()
        if not value:
            raise UserError(f'{option} is "{text}"; expected a field, "=" and a value.')
        if pairs.setdefault(name, value) != value:
            raise UserError(f"{name} is given twice; keep one {option} for it.")
    return pairs


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
