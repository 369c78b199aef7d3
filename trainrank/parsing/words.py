"""Interprets text cells: statuses, yes or no, names with many spellings, and 8xH100."""

import re

from trainrank.catalog.precisions import DTYPES

OUT_OF_MEMORY = "out_of_memory"
_OUT_OF_MEMORY = re.compile(r"\boom\b|out.?of.?mem", re.I)
_FAILED = re.compile(
    r"fail(?:ed|ure)?|error|err|crash(?:ed)?|killed|cancell?ed(?: by \d+)?|aborted"
    r"|time.?out|timed.out|diverged|preempted|dnf|hang|hung|(?:node|boot).fail",
    re.I,
)
_STATUSES = {
    **dict.fromkeys(["success", "successful", "succeeded", "finished", "completed"], "success"),
    **dict.fromkeys(["complete", "ok", "done", "pass", "passed", "converged"], "success"),
    **dict.fromkeys(["unfinished", "running", "scheduled", "pending", "queued"], "unfinished"),
    **dict.fromkeys(["preempting", "stopping", "suspended", "requeued"], "unfinished"),
    **dict.fromkeys(["completing", "configuring"], "unfinished"),
}
FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "on", "1", "1.0", "wahr"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0", "0.0", "falsch"], False),
}
# Their case means nothing, and would split one configuration in two.
_CASELESS = {"dataset", "optimizer", "precision", "provider", "framework", "sharding", "cooling"}
# The X of a 7900 XTX is no multiplication sign.
_COUNT_FIRST = re.compile(r"(\d{1,7}) ?(?!xtx?\b)[x×*] ?(.+)", re.I)
_COUNT_LAST = re.compile(r"(.+?)(?: ?[×*:] ?|[ _-][xX] ?|(?<=\d)x)(\d{1,7})")


def failure_in(text: str) -> str | None:
    if _OUT_OF_MEMORY.search(text):
        return OUT_OF_MEMORY
    return text.lower().partition(" by ")[0] if _FAILED.fullmatch(text) else None


def status_in(text: str) -> str | None:
    return "failed" if failure_in(text) else _STATUSES.get(text.lower())


def plain_text(field: str, text: str) -> str:
    text = " ".join(text.split())
    if field == "workload":
        return text.lower().replace(" ", "_")
    if field == "precision":
        return DTYPES.get(text.lower().removeprefix("torch."), text.lower())
    return text.lower() if field in _CASELESS or field == "division" else text


def split_count(accelerator: str) -> tuple[str, int | None]:
    """The accelerator's name and the count within it: 8xH100 gives H100 and 8."""
    if first := _COUNT_FIRST.fullmatch(accelerator):
        return first[2], int(first[1])
    if last := _COUNT_LAST.fullmatch(accelerator):
        return last[1], int(last[2])
    return accelerator, None
