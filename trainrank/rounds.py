"""Names of MLPerf Training rounds: their form, their order and their repositories."""

import re
from collections.abc import Iterable

from trainrank.errors import UserError

ROUND_PATTERN = r"(?:0|[1-9][0-9]?)\.(?:0|[1-9][0-9]?)"
# Rounds 0.5 and 0.6 have other log formats.
FIRST_ROUND = "0.7"
REPOSITORY_PREFIX = "training_results_v"


def round_number(name: str) -> int:
    """A number that sorts rounds, so that 6.10 follows 6.9."""
    major, minor = name.split(".")
    return int(major) * 100 + int(minor)


def is_readable_round(name: str) -> bool:
    return bool(re.fullmatch(ROUND_PATTERN, name)) and (
        round_number(name) >= round_number(FIRST_ROUND)
    )


def parse_rounds(typed: Iterable[str]) -> list[str]:
    """The rounds that a user means by `5.1`, `v5.1` or `5.0, 5.1`, in order."""
    names = set()
    for word in " ".join(typed).replace(",", " ").split():
        name = word.lower().removeprefix("v")
        if not is_readable_round(name):
            raise UserError(f'The round is "{word}"; expected one like 5.1, from {FIRST_ROUND} on.')
        names.add(name)
    return sorted(names, key=round_number)


def repository_name(name: str) -> str:
    return REPOSITORY_PREFIX + name
