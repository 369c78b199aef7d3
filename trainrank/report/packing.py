"""Packs sections as the JSON that the page draws, within a limit on its size."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import isfinite

from trainrank.report.blocks import Block, Cards, Cell, Lead, Notes, Row, Section, Table
from trainrank.text import printable

# A text from a user's file can be of any length.
_LONGEST_TEXT, _LONGEST_CELL = 2000, 500


def packed(sections: Sequence[Section], most_bytes: int) -> str:
    """The sections as JSON. While that is too long, the largest loses its last view."""
    frames = [_frame(section) for section in sections]
    views = [
        [as_script([key, _blocks(blocks)]) for key, blocks in section.views.items()]
        for section in sections
    ]
    sizes = [sum(map(_size, own)) for own in views]
    room = most_bytes - _size(as_script(frames))
    # The planner's views are bounded by its grid, and each would leave a hole in it.
    can_shrink = [n for n, section in enumerate(sections) if len(section.pickers) == 1]
    while sum(sizes) > room and (filled := [n for n in can_shrink if views[n]]):
        largest = max(filled, key=sizes.__getitem__)
        sizes[largest] -= _size(views[largest].pop())
    lists = ",".join(f"[{','.join(own)}]" for own in views)
    return f'{{"sections":{as_script(frames)},"views":[{lists}]}}'


def as_script(value: object) -> str:
    """The value as JSON for a script element, which no text in it can end early."""
    text = json.dumps(_plain(value), separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return text.replace("<", "\\u003c")


def _size(text: str) -> int:
    return len(text.encode()) + 1


def _plain(value: object) -> object:
    """Spells out control characters, since the page may be piped to a terminal."""
    if isinstance(value, str):
        return value if value.isprintable() else printable(value)
    if isinstance(value, float):
        return float(f"{value:.6g}") if isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _frame(section: Section) -> dict[str, object]:
    # As pairs, because JavaScript would put the keys that are numbers first.
    pickers = [
        vars(one) | {"options": [(key, _cut(title)) for key, title in one.options.items()]}
        for one in section.pickers
    ]
    remainder = section.remainder and asdict(section.remainder)
    always = _blocks(section.always)
    return {"id": section.id, "pickers": pickers, "remainder": remainder, "always": always}


def _blocks(blocks: Sequence[Block]) -> list[dict[str, object]]:
    return [found for block in blocks if (found := _block(block))]


def _block(block: Block) -> dict[str, object] | None:
    if isinstance(block, str):
        return {"is": "paragraph", "text": _cut(block, _LONGEST_TEXT)}
    if isinstance(block, Lead):
        return {"is": "lead", "text": _cut(block.text, _LONGEST_TEXT)}
    if isinstance(block, Notes):
        items = [_cut(item, _LONGEST_TEXT) for item in block.items]
        return {"is": "notes", "title": block.title, "items": items} if items else None
    if isinstance(block, Cards):
        return {"is": "cards", "cards": [(name, _cell(c)) for name, c in block.cells.items()]}
    if isinstance(block, Table):
        return _table(block) if block.rows else None
    return {"is": "command", **vars(block)}


def _table(table: Table) -> dict[str, object]:
    headings = [name for name in table.rows[0].cells if any(row.cells[name] for row in table.rows)]
    chart = table.chart
    can_draw = chart and {chart.x, chart.y} <= {*headings}
    return {
        "is": "table",
        "title": table.title,
        "isFolded": table.is_folded,
        "headings": headings,
        "rows": [_row(row, headings) for row in table.rows],
        "chart": vars(chart) if can_draw else None,
    }


def _row(row: Row, headings: list[str]) -> list[object]:
    marks = "b" * row.is_best + "o" * row.is_own + "l" * row.is_on_line
    cells = [_cell(row.cells[name]) for name in headings]
    return _trimmed([cells, _cut(row.series), marks, _cut(row.label)])


def _cell(cell: str | Cell) -> object:
    if isinstance(cell, str):
        return _cut(cell)
    return _trimmed([_cut(cell.text), cell.value, _cut(cell.note), cell.low, cell.high, cell.url])


def _trimmed(parts: list[object]) -> list[object]:
    while len(parts) > 1 and parts[-1] in (None, ""):
        parts.pop()
    return parts


def _cut(text: str, longest: int = _LONGEST_CELL) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
