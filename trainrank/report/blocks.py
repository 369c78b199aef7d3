"""The report's building blocks: sections, sentences, tables and charts. All their text is plain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cell:
    """A table's cell. `note` is its second line; `value` is what sorts, draws and downloads."""

    text: str
    note: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None
    url: str | None = None


@dataclass(frozen=True)
class Row:
    """A table's row by its headings, which is also a point of the chart beside it."""

    cells: Mapping[str, str | Cell]
    # What its colour stands for, and what is written beside its point.
    series: str = ""
    label: str = ""
    is_best: bool = False
    is_own: bool = False
    is_on_line: bool = False


@dataclass(frozen=True)
class Chart:
    """A chart of a table. `kind` is a function of charts.py, and `x` and `y` are headings.

    In a chart of ranges, `y` names the rows. `verdicts` are the series if they are not names:
    the good, the neutral and the bad.
    """

    kind: str
    x: str
    y: str
    caption: str
    # Where a dashed line stands.
    rule: float | None = None
    verdicts: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    """A table to sort, filter and download, with its chart. Empty columns are left out."""

    title: str
    rows: Sequence[Row]
    chart: Chart | None = None
    # Whether it is folded away until it is asked for.
    is_folded: bool = False


@dataclass(frozen=True)
class Lead:
    """The answer of a section, which stands first and larger."""

    text: str


@dataclass(frozen=True)
class Notes:
    """A list of sentences. With a title, it is folded away until it is asked for."""

    items: Sequence[str]
    title: str = ""


@dataclass(frozen=True)
class Cards:
    """The few figures to take away, by their headings."""

    cells: Mapping[str, Cell]


@dataclass(frozen=True)
class Command:
    purpose: str
    text: str


Block = str | Lead | Notes | Cards | Table | Command


@dataclass(frozen=True)
class Picker:
    """A choice between views. `key` names it in the address, and `options` are titles by value.

    Pickers of one key move together. With an `example`, any other value can be typed.
    """

    key: str
    label: str
    options: Mapping[str, str]
    usual: str = ""
    example: str = ""


@dataclass(frozen=True)
class Remainder:
    """How many views there could be, and the command for those that the page lacks.

    The command may hold a picker's key in braces.
    """

    total: int
    noun: str
    command: str


@dataclass(frozen=True)
class Section:
    """A section of the report, with a view for each choice of its pickers, the main one first."""

    id: str
    short_title: str
    title: str
    pickers: Sequence[Picker] = ()
    views: Mapping[tuple[str, ...], Sequence[Block]] = field(default_factory=dict)
    remainder: Remainder | None = None
    always: Sequence[Block] = ()
