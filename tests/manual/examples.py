"""Runs the examples in `console` blocks, and holds what they print against what a page shows.

Every page starts from a home that has had its first run. A run of the pipeline is slow, so all
pages share one: each is followed up to its `trainrank run`, the pipeline runs, and each goes on.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.commands import ask
from tests.manual.pages import EXAMPLE, FENCE, HERE_DOCUMENT, words_of

_MOST_ROWS = 8
_NUMBER = r"\d(?:[\d,]*\d)?(?:\.\d+)?"
# Names of publications, dates with their times, and ages.
_CHANGING = r"\d{8}T\d{6}Z-\w+|\d{4}-\d\d-\d\d(?:\s\d\d:\d\d)?|\d+\s\w+(?=\sago)"


@dataclass(frozen=True)
class Example:
    """A command on a page, the output that the page shows, and where in its text that stands."""

    page: Path
    command: str
    shown: str
    span: tuple[int, int]

    @property
    def is_run(self):
        return words_of(self.command)[:2] == ["trainrank", "run"]


def examples_of(page):
    text = page.read_text()
    return [
        Example(page, found["command"], found["shown"], found.span("shown"))
        for block in FENCE.finditer(text)
        if block["language"] == "console"
        for found in EXAMPLE.finditer(text, *block.span("body"))
    ]


def follow(pages, run_pipeline):
    """What each example but `trainrank run` prints, in the current folder."""
    before, after = [], []
    for page in pages:
        _write_files(page)
        examples = examples_of(page)
        (cut,) = [n for n, example in enumerate(examples) if example.is_run] or [len(examples)]
        before += examples[:cut]
        after += examples[cut + 1 :]
    printed = {example: _output(example) for example in before}
    run_pipeline()
    return printed | {example: _output(example) for example in after}


def agrees(shown, printed):
    """Whether they are equal but for white space, `...` and the last digit of a number."""
    pattern = ".*?".join(_pattern(_squeezed(part)) for part in shown.split("..."))
    found = re.fullmatch(pattern, _squeezed(printed))
    return bool(found) and all(map(_is_close, re.findall(_NUMBER, shown), found.groups()))


def abridged(shown, printed):
    """The output for a page. If `shown` stops at `...`, it gets as many paragraphs as that."""
    printed = re.sub(rf"{_CHANGING}|{re.escape(str(Path.cwd()))}\S*", "...", printed)
    paragraphs = [_first_rows(paragraph) for paragraph in printed.strip("\n").split("\n\n")]
    *kept, last = shown.strip("\n").split("\n\n")
    if last == "..." and len(kept) < len(paragraphs):
        paragraphs = [*paragraphs[: len(kept)], "..."]
    return "\n\n".join(paragraphs) + "\n"


def rewrite(printed):
    """Puts what the examples printed into their pages."""
    # From the end, so that the places of those before stay right.
    for example in sorted(printed, key=lambda example: example.span, reverse=True):
        text, (start, end) = example.page.read_text(), example.span
        output = abridged(example.shown, printed[example])
        example.page.write_text(text[:start] + output + text[end:])


def _write_files(page):
    for document in HERE_DOCUMENT.finditer(page.read_text()):
        file = Path(document["path"])
        assert not file.exists(), f"Two pages write {file}."
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(document["text"])


def _output(example):
    program, *arguments = words_of(example.command)
    assert program == "trainrank", f"{example.page.name}: put {program} in an sh block."
    result = ask(*arguments)
    # `check` is also shown on a file that it cannot read.
    assert result.exit_code == 0 or "check" in arguments, f"{example.command}\n{result.output}"
    return result.output


def _first_rows(paragraph):
    heading, rule, rest = paragraph.partition("─\n")
    rows = rest.splitlines()
    if len(rows) <= _MOST_ROWS + 1:
        return paragraph
    return heading + rule + "\n".join([*rows[:_MOST_ROWS], "..."])


def _squeezed(text):
    """With single spaces, and rules of one length, since both follow the width of the figures."""
    return re.sub("─+", "─", " ".join(text.split()))


def _pattern(text):
    """Matches the text with any numbers in place of its own, each as a group."""
    return f"({_NUMBER})".join(map(re.escape, re.split(_NUMBER, text)))


def _is_close(shown, printed):
    """Fitted figures differ a little between processors. Counts below a hundred must be equal."""
    _, _, decimals = shown.partition(".")
    expected, actual = (float(number.replace(",", "")) for number in (shown, printed))
    last_digit = 10 ** -len(decimals) if decimals else 0
    return abs(actual - expected) <= max(1.01 * last_digit, 0.01 * expected)
