"""The chart library that report.html carries, as one script."""

import re
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import altair

# In a process of its own, because for two seconds it would stop every thread of this one.
_BUNDLE = """
import sys, vl_convert
sys.stdout.buffer.write(vl_convert.javascript_bundle(None, sys.argv[1]).encode())
"""


def vega_version() -> str:
    return f"{altair.SCHEMA_VERSION}-{version('vl-convert-python')}"


def vega_script(earlier_page: Path | None) -> str:
    """Copied from an earlier page if that has the same version, and otherwise bundled anew."""
    page = ""
    if earlier_page and earlier_page.is_file():
        page = earlier_page.read_text(encoding="utf-8", errors="replace")
    found = re.search(f'<script id="vega-{re.escape(vega_version())}">(.*?)</script>', page, re.S)
    return found[1] if found else _bundled()


@cache
def _bundled() -> str:
    command = [sys.executable, "-P", "-c", _BUNDLE, altair.SCHEMA_VERSION.rpartition(".")[0]]
    return subprocess.check_output(command).decode()
