"""How a model is declared, and how the declared ones are found."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache

import pandas as pd
from pandera.pandas import DataFrameSchema
from threadpoolctl import ThreadpoolController

from trainrank.plugins import declarations_in
from trainrank.rows import Values
from trainrank.validation import conform

# Computed rows, by the name of their table.
Outputs = Mapping[str, pd.DataFrame | Sequence[Values]]


@dataclass(frozen=True)
class Model:
    """A function from tables to published tables, from which its task and refits are derived."""

    name: str
    # Tables of SQL files, sources or other models. `fit` is given them as frames, in this order.
    inputs: tuple[str, ...]
    outputs: tuple[DataFrameSchema, ...]
    # It runs beside other models, maybe in another process: it changes nothing global.
    fit: Callable[..., Outputs]
    # Fields of ModelSettings. `fit` is given them as keywords.
    settings: tuple[str, ...] = ()
    # A column of every output, such as workload: only its values whose input changed are refitted.
    # A table may call it from_NAME. An input that lacks it counts for all of them.
    # With None, the whole is fitted anew whenever any input has changed.
    refit_by: str | None = None
    # Earlier output is reused only at the same version. With None, any upgrade refits it.
    version: str | None = None

    def run(self, *inputs: pd.DataFrame, **settings: object) -> dict[str, pd.DataFrame]:
        """Fits the model, and returns its output tables validated against their schemas."""
        with one_thread_per_fit():
            fitted = self.fit(*inputs, **settings)
        return {str(s.name): conform(s, fitted[str(s.name)]) for s in self.outputs}


def one_thread_per_fit() -> AbstractContextManager[object]:
    """Keeps BLAS and OpenMP to one thread, which adds up in one order and is faster on few rows."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes longer than many fits."""
    return ThreadpoolController()


def from_public(**tables: Iterable[Values]) -> Outputs:
    """Tables that rest on published evidence alone, marked so for a refit by source."""
    return {
        name: [row | {"from_source": "public"} for row in rows] for name, rows in tables.items()
    }


def registered_models() -> list[Model]:
    """Every Model in a module models/TOPIC/model.py."""
    return declarations_in("trainrank.models", "model", Model)
