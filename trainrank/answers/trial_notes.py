"""The sentences of `check`, `add` and `connect`: how things were read, and what to do next."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.check import Checked, CheckedTable, step_on_files
from trainrank.parsing.fields import SPEEDS
from trainrank.parsing.folder import Rejection
from trainrank.parsing.options import Options
from trainrank.rows import grouped
from trainrank.sources.runs.advice import NEEDED
from trainrank.text import counted, listed

PUBLISH = next_step("To publish it, so that answers use it", "run")
_MOST_PROBLEMS = 100
_EXAMPLE = re.compile(rf"--set ({'|'.join(NEEDED)}|base_model)=([\w.-]*\w)")
_EXAMPLE_OF_COLUMN = re.compile(r'as in --map "(\w+)=([^"]+)"')


def summary(counts: dict[str, int], problem_count: int, doubt_count: int) -> str:
    found = listed([counted(count, noun) for noun, count in counts.items() if count]) or "nothing"
    troubles = {"problem": problem_count, "implausible run": doubt_count}
    trouble = listed([counted(count, noun) for noun, count in troubles.items() if count])
    return f"Read {found}" + (f", with {trouble}." if trouble else ".")


def in_brief(problems: list[Rejection]) -> list[str]:
    """What is wrong with many files alike is said once."""
    alike = grouped(problems, lambda problem: problem if problem.line else problem.reason).values()
    lines = [
        str(replace(first, path=f"{first.path} and {len(others):,} more") if others else first)
        for first, *others in alike
    ]
    more = f"That is {_MOST_PROBLEMS} of {len(lines):,} problems; --format csv lists all."
    return lines[:_MOST_PROBLEMS] + [more] * (len(lines) > _MOST_PROBLEMS)


def columns_taken(tables: Sequence[CheckedTable]) -> list[str]:
    """Which columns were taken for the fields that matter most, if all tables agree on that."""
    sentences = {_columns_taken(table) for table in tables if not table.gpus}
    return [*filter(None, sentences)] if len(sentences) == 1 else []


def _columns_taken(table: CheckedTable) -> str:
    taken = [
        f"the {_meaning(name)} from {_source(column, unit)}"
        for name, column, unit in table.fields
        if name in (*NEEDED, *SPEEDS) and column not in (name, "--set")
    ]
    return f"Took {listed(taken)}." if taken else ""


def _source(column: str, unit: str) -> str:
    """A column's heading in quotes. A source that begins with "the" is a description."""
    return (column if column.startswith("the ") else f'"{column}"') + f" (in {unit})" * bool(unit)


def _meaning(field: str) -> str:
    return (
        "time of a run"
        if field == "minutes"
        else "speed"
        if field in SPEEDS
        else field.replace("_", " ")
    )


def steps_after_check(checked: Checked, paths: list[Path], options: Options) -> list[NextStep]:
    if not checked.is_usable:
        return [checking_again(checked, paths, options)]
    purpose = "To store what could be read" if checked.brief_problems else "To store it"
    return [step_on_files(purpose, "add", paths, *_words(options)), *diagnosing(checked, paths)]


def diagnosing(checked: Checked, paths: list[Path]) -> list[NextStep]:
    step = step_on_files("To see what to change on the host", "diagnose", paths)
    return [step] * checked.has_host_faults


def checking_again(checked: Checked, paths: list[Path], options: Options) -> NextStep:
    purpose, words = _again(checked, options)
    return step_on_files(purpose, "check", paths, *words)


def connecting_again(checked: Checked, source: Sequence[str], options: Options) -> NextStep:
    purpose, words = _again(checked, options)
    return next_step(purpose, "connect", *source, *words)


def _again(checked: Checked, options: Options) -> tuple[str, list[str]]:
    """The purpose and options of a second try, with the examples that the problems give."""
    problems = " ".join(checked.brief_problems)
    values, columns = (dict(one.findall(problems)) for one in (_EXAMPLE, _EXAMPLE_OF_COLUMN))
    how = "with your own values in place of these" if values or columns else "once that is mended"
    both = replace(options, values=values | options.values, columns=columns | options.columns)
    return f"To try again, {how}", _words(both)


def _words(options: Options) -> list[str]:
    given = (("--set", options.values), ("--map", options.columns))
    return [
        word
        for option, pairs in given
        for pair in pairs.items()
        for word in (option, "=".join(pair))
    ]
