"""Chooses what git downloads of a round's repository, which as a whole can be many gigabytes."""

import re
from collections.abc import Iterator, Mapping
from functools import reduce

from trainrank.rounds import Suite
from trainrank.sources.mlperf.round_folder import (
    DATA_PATTERNS,
    DETAIL_LOG,
    POWER_LOG,
    data_patterns,
    remaining,
)


def sparse_patterns(suite: Suite, is_link: Mapping[str, bool]) -> Iterator[str]:
    """The lines of a sparse checkout. `is_link` has every path of the commit."""
    # A detail log is large, and only tells which part of the power log beside it counts.
    yield from (f"/{p}" for p in DATA_PATTERNS[suite] if not p.endswith(DETAIL_LOG))
    patterns = data_patterns(suite)
    for path in (path for path in is_link if is_link[path] or path.endswith(f"/{POWER_LOG}")):
        rest = reduce(remaining, path.split("/"), patterns)
        if path.endswith(f"/{POWER_LOG}") and rest:
            yield _exactly(path.removesuffix(POWER_LOG) + DETAIL_LOG)
        elif any(rest):
            # To git, a link to a folder of results is a file, which no pattern fits.
            yield _exactly(path)


def _exactly(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")
