"""Lays an answer out for people: in brief on one screen, or with all its details."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from trainrank.answers.answer import Answer, NextStep
from trainrank.cli.render.table import WIDTH, Part, Table, table_lines
from trainrank.text import counted, listed, printable

MOST_DETAILED_ROWS = 200
_HEIGHT, _MOST_ROWS, _LEAST_ROWS = 25, 15, 3
# A word of a command line, with the spaces that its quotes hold, and with its option before it.
_SHELL_WORD = re.compile(r"""(?:--[\w-]+ (?!-))?(?:'[^']*'|"[^"]*"|\\.|\S)+""")


def in_brief(
    answer: Answer, parts: Sequence[Part], *, every_row: bool = False, has_details: bool = True
) -> list[str]:
    """The summary, the first table, the main notes and the next steps.

    The table gives up rows until the whole fits on a screen, unless `every_row` was asked for.
    `has_details` says whether the command has a --details that would show the rest.
    """
    shown = _with_content(parts)
    table = next((part for part in shown if isinstance(part, Table)), Table([]))
    topics = [part.topic for part in shown if isinstance(part, Table) and part is not table]

    def screen(row_count: int, grid: list[str]) -> list[str]:
        more = _what_details_add(answer, table.row_count - row_count, topics) if has_details else ""
        return _spaced(
            folded(answer.summary),
            grid,
            _notes(answer.main_notes),
            [*_steps(answer.next_steps), *folded(more), *folded(*answer.notices)],
        )

    most = len(table.rows) if every_row else min(len(table.rows), _MOST_ROWS)
    least = most if every_row else min(most, _LEAST_ROWS)
    for row_count in range(most, least, -1):
        # Drawing is slow, so see first whether it would fit with one line to a row.
        shortest = [*folded(table.title), "headings", "rule", *["row"] * row_count]
        if len(screen(row_count, shortest)) <= _HEIGHT:
            lines = screen(row_count, _titled(table, row_count))
            if len(lines) <= _HEIGHT:
                return lines
    return screen(least, _titled(table, least))


def in_detail(answer: Answer, parts: Sequence[Part]) -> list[str]:
    """The summary, every table, every note and the next steps."""
    return _spaced(
        folded(answer.summary),
        *map(_whole, _with_content(parts)),
        _notes([*answer.main_notes, *_other_notes(answer)]),
        [*_steps(answer.next_steps), *folded(*answer.notices)],
    )


def folded(*paragraphs: str, first: str = "") -> list[str]:
    """Paragraphs as lines of the screen's width, each hanging from the mark `first`."""
    wrapper = textwrap.TextWrapper(WIDTH, first, " " * len(first), break_on_hyphens=False)
    return [line for text in paragraphs for line in wrapper.wrap(printable(text))]


def _with_content(parts: Sequence[Part]) -> list[Part]:
    return [part for part in parts if (part.rows if isinstance(part, Table) else part)]


def _other_notes(answer: Answer) -> list[str]:
    shown = {*answer.main_notes, *answer.notices}
    return [note for note in dict.fromkeys(answer.notes) if note not in shown]


def _what_details_add(answer: Answer, row_count: int, topics: list[str]) -> str:
    warning_count = len({*answer.doubts, *answer.warnings} - {*answer.main_notes})
    counts = {
        "more row": row_count,
        "more warning": warning_count,
        "more note": len(_other_notes(answer)) - warning_count,
    }
    added = [counted(count, noun) for noun, count in counts.items() if count]
    added += dict.fromkeys(topics)
    return f"Add --details for {listed(added)}." if added else ""


def _whole(part: Part) -> list[str]:
    if isinstance(part, str):
        return list(map(printable, part.split("\n")))
    row_count = min(len(part.rows), MOST_DETAILED_ROWS)
    more = f"These are the first {row_count} of {part.row_count:,}; --format csv has no such limit."
    return _titled(part, row_count) + [more] * (row_count < part.row_count)


def _titled(table: Table, row_count: int) -> list[str]:
    return [*folded(table.title), *table_lines(table, row_count)] if row_count else []


def _notes(notes: Iterable[str]) -> list[str]:
    return folded(*notes, first="- ")


def _steps(steps: Iterable[NextStep]) -> list[str]:
    lines = []
    for step in steps:
        purpose, command = printable(step.purpose), printable(step.command)
        line = f"{purpose}: {command}"
        lines += [line] if len(line) <= WIDTH else [f"{purpose}:", *_continued(command)]
    return lines


def _continued(command: str) -> list[str]:
    """A command on lines of its own, which end in a backslash so that a shell joins them."""
    lines = [" "]
    for word in _SHELL_WORD.findall(command):
        if lines[-1].strip() and len(f"{lines[-1]} {word} \\") > WIDTH:
            lines[-1:] = [f"{lines[-1]} \\", "   "]
        lines[-1] += f" {word}"
    return lines


def _spaced(*blocks: list[str]) -> list[str]:
    """The blocks that have lines, with an empty line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]
