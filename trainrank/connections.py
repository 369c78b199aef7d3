"""The sources that every run pulls from, as the tables [connections.NAME] of trainrank.toml."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from trainrank.decoding import decode
from trainrank.urls import shown_address

# A name becomes part of a file's.
ConnectionName = Annotated[str, Field(pattern=r"^\w[\w-]{0,59}$")]
Kind = Literal["folder", "mlflow", "wandb", "slurm", "prometheus", "prices"]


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
