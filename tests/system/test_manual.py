"""The examples of the manual, on the bundled rounds. `make docs` rewrites their output."""

import doctest
import os
import shutil

from tests.manual.examples import agrees, follow, rewrite
from tests.manual.pages import DOCS, JOB_PAGES, PAGES
from tests.processes import PROJECT, TRAINRANK, trainrank


def test_the_python_page_shows_what_its_examples_print(bundled, monkeypatch):
    monkeypatch.chdir(PROJECT)
    # A fence would otherwise count as the last line of an example's output.
    page = (DOCS / "reference/python.md").read_text().replace("\n```", "\n\n")
    examples = doctest.DocTestParser().get_doctest(page, {}, "docs/reference/python.md", None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    outcome = doctest.DocTestRunner(optionflags=flags).run(examples)
    assert (outcome.failed, outcome.attempted > 10) == (0, True)


def test_the_pages_show_what_their_commands_print(bundled, tmp_path, monkeypatch):
    shutil.copytree(bundled.root, tmp_path / "trainrank-data", symlinks=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("TRAINRANK_HOME", "TRAINRANK_MLPERF_SOURCE", "PREFECT_API_URL", "PREFECT_HOME"):
        monkeypatch.delenv(name)
    # The tutorial goes first, because the other pages use its files.
    pages = dict.fromkeys([DOCS / "tutorial.md", *JOB_PAGES, *PAGES])
    printed = follow(pages, lambda: trainrank("run", "--offline", command=TRAINRANK))
    assert {example.page for example in printed} > {PROJECT / "README.md", *JOB_PAGES}
    if os.environ.get("REWRITE_MANUAL"):
        rewrite(printed)
        return
    stale = [
        f"{example.page.name}: $ {example.command}\n{output}"
        for example, output in printed.items()
        if not agrees(example.shown, output)
    ]
    assert not stale, "Run `make docs`, and read the text around these:\n" + "\n".join(stale)
