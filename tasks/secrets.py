"""Loads a connection's credentials from a Secret block in Prefect."""

from trainrank.errors import SourceRefusedError


def load_secret(name: str) -> object:
    # Here, because most homes have no secret, and blocks are slow to import.
    from prefect.blocks.system import Secret

    try:
        return Secret.load(name, _sync=True).get()  # type: ignore[call-arg,union-attr]
    except ValueError:
        raise SourceRefusedError(f'Prefect has no Secret block "{name}"') from None
