"""Finds the declarations of sources and models, so that no list of them is kept by hand."""

from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from typing import TypeVar

Declaration = TypeVar("Declaration")


def declarations_in(package: str, module: str, kind: type[Declaration]) -> list[Declaration]:
    """The objects of that kind in PACKAGE.*.MODULE, by the names of the subpackages."""
    folders = iter_modules(import_module(package).__path__, f"{package}.")
    names = sorted(f"{folder.name}.{module}" for folder in folders if folder.ispkg)
    modules = (import_module(name) for name in names if find_spec(name))
    return [value for found in modules for value in vars(found).values() if isinstance(value, kind)]
