"""The examples of the manual's Python page, on the bundled rounds."""

import doctest

from tests.processes import PROJECT


def test_the_python_page_shows_what_its_examples_print(bundled, monkeypatch):
    monkeypatch.chdir(PROJECT)
    # A fence would otherwise count as the last line of an example's output.
    page = (PROJECT / "docs/python.md").read_text().replace("\n```", "\n\n")
    examples = doctest.DocTestParser().get_doctest(page, {}, "docs/python.md", None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    outcome = doctest.DocTestRunner(optionflags=flags).run(examples)
    assert (outcome.failed, outcome.attempted > 10) == (0, True)
