"""Decides which of a sheet's columns becomes which field."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow
import pyarrow.compute as pc

from trainrank.errors import BadFileError, near_matches
from trainrank.parsing import pcie
from trainrank.parsing.fields import FIELDS, PRICE_FIELDS, RATE_OF_EACH, SPEEDS, Field, field_named
from trainrank.parsing.headings import Heading, as_rate, recognise, unit_in, words_of
from trainrank.parsing.options import Options
from trainrank.parsing.price_headings import LAST_RANK, price_heading
from trainrank.parsing.sheet import EXACT, Cells, Sheet, map_cells
from trainrank.schemas.columns import TEXT

_NULL_WORDS = rf"(?i)^{EXACT}?(?:|[-–—?]+|#?n/?a|\[n/a\]|<na>|na[nt]|null|tbd)$"
_RATE_HEADINGS = (["throughput"], ["speed"])
_STATED_SPEEDS = {*SPEEDS, "ended_at", *(name + each for name in SPEEDS for each in RATE_OF_EACH)}
_NULL = pyarrow.scalar(None, "string")


@dataclass(frozen=True)
class Match:
    """A field, and the cells of the column that was chosen for it."""

    field: Field
    unit: str | None
    cells: Cells
    # The columns' indexes in the sheet; none for a value from --set.
    places: tuple[int, ...]
    source: str
    # An ambiguity that the user must settle before the column can be read.
    doubt: str | None = None


def tidy(sheet: Sheet) -> Sheet:
    """The sheet with trimmed cells, nulls for words like n/a, no empty column, unique headings."""
    header: dict[str, Cells] = {}
    columns = map_cells(_tidy_cells, sheet.columns)
    for place, (name, cells) in enumerate(zip(sheet.header, columns, strict=True), start=1):
        name = " ".join(name.split()) or f"column {place}"
        if cells.null_count < len(cells):
            header[f"{name} (column {place})" if name in header else name] = cells
    return replace(sheet, header=list(header), columns=list(header.values()))


def _tidy_cells(cells: Cells) -> Cells:
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = _normalised(cells)
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.match_substring_regex(cells, _NULL_WORDS), _NULL, cells)


def _normalised(cells: Cells) -> Cells:
    """The cells in NFKC, which unifies macOS's accents and full-width digits with the usual."""
    encoded = cells.combine_chunks().dictionary_encode()
    texts = [unicodedata.normalize("NFKC", text) for text in encoded.dictionary.to_pylist()]
    return pyarrow.chunked_array([pyarrow.array(texts, "string").take(encoded.indices)])


def match_columns(sheet: Sheet, options: Options, *, with_prices: bool = False) -> dict[str, Match]:
    matches = [_mapped(sheet, name, typed) for name, typed in options.run_columns.items()]
    matches += [_constant(sheet, name, value) for name, value in options.constants.items()]
    excluded = () if with_prices else PRICE_FIELDS
    matches = [match for match in matches if match.field.name not in excluded]
    given = {match.field.name: match for match in matches}
    taken = {place for match in matches for place in match.places}
    candidates: dict[str, list[tuple[Heading, int]]] = defaultdict(list)
    for place in range(len(sheet.header)):
        heading = None if place in taken else _heading(sheet, place)
        if with_prices and place not in taken:
            heading = price_heading(sheet, place) or heading
        if heading and heading.field.name not in (*given, *excluded):
            candidates[heading.field.name].append((heading, place))
    # The time of a step stands in for a speed; beside one it is just another column.
    if not _STATED_SPEEDS.isdisjoint([*given, *candidates]):
        candidates.pop("step_minutes", None)
    chosen = given | {name: _best(sheet, found) for name, found in candidates.items()}
    return chosen | {n: m for n, m in _host_link(chosen.get(pcie.GENERATION)) if n not in chosen}


def _host_link(generation: Match | None) -> Iterator[tuple[str, Match]]:
    """The bandwidth that follows where the cells of a PCIe generation also count the lanes."""
    if generation is None or generation.doubt:
        return
    encoded = generation.cells.combine_chunks().dictionary_encode()
    rates = [pcie.bandwidth_in(c.removeprefix(EXACT)) for c in encoded.dictionary.to_pylist()]
    if any(rates):
        texts = pyarrow.array([rate and f"{EXACT}{rate:g}" for rate in rates], "string")
        field, cells = (
            FIELDS["host_link_gb_s"],
            pyarrow.chunked_array([texts.take(encoded.indices)]),
        )
        yield field.name, replace(generation, field=field, cells=cells)


def _heading(sheet: Sheet, place: int) -> Heading | None:
    """The field that a column's heading names, corrected by the look of its first value."""
    name = re.sub(r" \(column \d+\)$", "", sheet.header[place])
    if meaning := sheet.meanings.get(name):
        return Heading(0, FIELDS[meaning.field], meaning.unit) if meaning.field else None
    if sheet.names_fields and name in FIELDS:
        return Heading(0, *field_named(name))
    first = sheet.columns[place].drop_null()[0].as_py().removeprefix(EXACT)[:200]
    if words_of(name)[-1:] in _RATE_HEADINGS:
        return recognise(f"{name} {re.sub(r'^[0-9.,]+ ?[kM]? ', '', first)}")
    heading = recognise(name)
    if heading is None:
        return None
    if heading.field.name == "accelerator" and re.fullmatch(r"\d{1,3}|true|false|cuda.*", first):
        return None
    # A bare "PCIe" may as well say yes or no, or count lanes.
    if heading.field.name == pcie.GENERATION and heading.rank > 1:
        return heading if (pcie.generation_in(first) or 0) > 1 else None
    if heading.field.name == "accelerator_count" and re.search(r"[a-z]\d", first, re.I):
        return Heading(heading.rank + LAST_RANK, FIELDS["accelerator"], None)
    if heading.field.name == "minutes" and heading.unit is None and _is_wandb_table(sheet):
        return heading._replace(unit="s" if words_of(name)[-1] == "runtime" else None)
    return heading


def _is_wandb_table(sheet: Sheet) -> bool:
    names = {name.lower() for name in sheet.header}
    return {"name", "state"} <= names or any(name.endswith("_runtime") for name in names)


def _best(sheet: Sheet, found: list[tuple[Heading, int]]) -> Match:
    (heading, place), *others = sorted(found, key=lambda pair: (pair[0].rank, not pair[0].unit))
    cells, places, doubt = sheet.columns[place], [place], None
    for other, other_place in others:
        more = sheet.columns[other_place]
        same = pc.all(pc.equal(cells, more)).as_py() if other.unit == heading.unit else False
        # Rows that name one thing differently, as in joined files. Two losses are two things.
        if same is None and heading.field.name != "final_loss":
            cells, places = pc.coalesce(cells, more), [*places, other_place]
        elif same is False and (other.rank, other.unit) == (heading.rank, heading.unit):
            first, second, name = sheet.header[place], sheet.header[other_place], heading.field.name
            doubt = f'both "{first}" and "{second}" could be {name}; say --map {name}=COLUMN'
    source = _names(sheet, places, ", ")
    return Match(heading.field, heading.unit, cells, tuple(places), source, doubt)


def _mapped(sheet: Sheet, name: str, typed: str) -> Match:
    field, unit = field_named(name)
    places = mapped_places(sheet, typed)
    if len(places) == 1:
        field, unit = _as_its_heading_says(sheet, sheet.header[places[0]], field, unit)
        return Match(field, unit, sheet.columns[places[0]], tuple(places), _names(sheet, places))
    if field.kind != TEXT:
        raise BadFileError(f"{name} cannot be joined from several columns; only text can")
    parts = [pc.replace_substring(sheet.columns[p], EXACT, "").fill_null("") for p in places]
    joined = pc.utf8_trim(pc.binary_join_element_wise(*parts, "_"), "_")
    cells = pc.if_else(pc.equal(joined, ""), _NULL, joined)
    return Match(field, None, cells, tuple(places), _names(sheet, places))


def mapped_places(sheet: Sheet, typed: str) -> list[int]:
    """The indexes of the columns that a --map names: one, or several joined by +."""
    whole = _place(sheet, typed)
    return [whole] if whole is not None else [_required(sheet, n) for n in typed.split("+")]


def _as_its_heading_says(
    sheet: Sheet, name: str, field: Field, unit: str | None
) -> tuple[Field, str | None]:
    """A mapped column keeps the unit that its heading or producer states, and its "per GPU"."""
    heading, known = recognise(name), sheet.meanings.get(name)
    if heading and heading.field.name in (field.name + each for each in RATE_OF_EACH):
        field = heading.field
    if "_per_second" in field.name:
        field, unit = as_rate(name, field)
    if known and known.unit in field.units:
        return field, known.unit
    in_brackets = unit_in(name, field)
    # As in "tokens per hour (M)", where the brackets hold only the scale.
    scaled = f"{in_brackets}{unit}"
    return field, scaled if scaled in field.units else in_brackets or unit


def _constant(sheet: Sheet, name: str, value: str) -> Match:
    field, unit = field_named(name)
    cells = pyarrow.chunked_array([pyarrow.repeat(value, len(sheet.lines))], "string")
    return Match(field, unit, cells, (), "--set")


def _place(sheet: Sheet, typed: str) -> int | None:
    """The index of the column that --map names: exactly, by its words, or as lr for params.lr."""
    if typed.strip() in sheet.header:
        return sheet.header.index(typed.strip())
    wanted = words_of(typed)
    for start in (0, -len(wanted)):
        places = [p for p, name in enumerate(sheet.header) if words_of(name)[start:] == wanted]
        if len(places) == 1 and wanted:
            return places[0]
    return None


def _required(sheet: Sheet, typed: str) -> int:
    place = _place(sheet, typed)
    if place is None:
        hint = near_matches(typed, sheet.header).removesuffix(".")
        raise BadFileError(f'there is no column "{typed}" with values in it. {hint}')
    return place


def _names(sheet: Sheet, places: list[int], joint: str = "+") -> str:
    return joint.join(sheet.header[place] for place in places)
