"""The sources that every run pulls from, as the tables [connections.NAME] of trainrank.toml."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field

from trainrank.decoding import decode
from trainrank.urls import shown_address

# A name becomes part of a file's.
ConnectionName = Annotated[str, Field(pattern=r"^\w[\w-]{0,59}$")]
Kind = Literal["folder", "mlflow", "wandb", "slurm", "prometheus", "prices"]
ALL_KINDS: tuple[str, ...] = get_args(Kind)


class Connection(BaseModel):
    """One source: its kind, where it is, and the --set and --map to read it with."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    kind: Kind
    where: str = Field(min_length=1, repr=False)
    set: dict[str, str] = {}
    map: dict[str, str] = {}
    # The name of the Secret block in Prefect that holds its credentials.
    secret: str | None = None

    @property
    def shown(self) -> str:
        return shown_address(self.where)


def name_from(text: str) -> str:
    """The text as a connection's name; empty if it has no letter or digit."""
    return re.sub(r"[^\w-]+", "-", text.lower()).strip("-")[:60]


def absolute_path(typed: str) -> str:
    """Links stay as they are, so that one can be pointed at each new file."""
    path = unquote(typed.removeprefix("file://")) if typed.startswith("file://") else typed
    return os.path.abspath(Path(path).expanduser())  # noqa: PTH100


def save_connection(file: Path, name: str, connection: Connection) -> None:
    table = connection.model_dump(exclude_defaults=True)
    if connection.shown != connection.where:
        # The address holds a password or a token.
        file.touch()
        file.chmod(0o600)
    _edit(file, lambda connections: connections.update({name: table}))


def remove_connection(file: Path, name: str) -> None:
    _edit(file, lambda connections: connections.pop(name))


def _edit(file: Path, change: Callable[[Any], object]) -> None:
    """Changes the connections, and keeps the rest of the file as its owner wrote it."""
    # Here, because every run loads this module, and none edits the file.
    import tomlkit

    document = tomlkit.parse(decode(file.read_bytes()) if file.exists() else "")
    change(document.setdefault("connections", tomlkit.table(is_super_table=True)))
    # In place, so that the file keeps its owner and its permissions.
    file.write_text(tomlkit.dumps(document), encoding="utf-8")
