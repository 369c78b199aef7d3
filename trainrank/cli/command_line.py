"""The whole command line: importing each module of commands adds them to `app`."""

from trainrank.cli.commands import files, forecasts, hosts, operations, questions  # noqa: F401
from trainrank.cli.group import app

__all__ = ["app"]
