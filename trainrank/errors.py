"""Errors that are reported as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake that the user can put right. Commands exit with status 2."""


class DamageError(UserError):
    """A publication's files are not as they were written."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Rebuild it with: trainrank run")
        self.cause = cause


class SourceError(Exception):
    """A source failed to answer. The run goes on with what the store holds."""


class SourceTimeoutError(SourceError):
    """The source timed out, so every further try would cost the full wait."""


class SourceRefusedError(SourceError):
    """The source, or its client, cannot be used as it is set up. Trying again would not help."""


class GateError(Exception):
    """A publication failed its expectations, and `latest` stays as it was."""


def near_matches(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the known names most like `name`, or lists them all."""
    names = sorted(known)
    close = [other for other in names if name and name.lower() in other.lower()]
    lowered = {other.lower(): other for other in names}
    close = close or [lowered[c] for c in get_close_matches(name.lower(), lowered, cutoff=0.7)]
    return f"Did you mean {' or '.join(close)}?" if close else f"Known: {', '.join(names)}."


class BadFileError(Exception):
    """A file that cannot be used; the message is the reason that quarantine shows."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def missing_extra(extra: str) -> str:
    """Says how to install the client that an optional extra brings."""
    return f"its client is not installed. In trainrank's checkout, run: pip install '.[{extra}]'"
