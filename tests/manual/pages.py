"""The manual's pages, and the links, headings and command lines in them."""

import re
import shlex

from tests.processes import PROJECT

DOCS = PROJECT / "docs"
PAGES = [*sorted(PROJECT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
JOB_PAGES = [
    DOCS / f"{job}.md" for job in ("plan", "pay", "serve", "connect", "diagnose", "operate")
]

FENCE = re.compile(r"^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S)
# A command of a console block, which a backslash continues, and the output that is shown for it.
EXAMPLE = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.M)
HERE_DOCUMENT = re.compile(r"^cat > (?P<path>\S+) <<'EOF'\n(?P<text>.*?)^EOF$", re.M | re.S)


def prose_of(page):
    return FENCE.sub("", page.read_text())


def links_of(page):
    """The targets of its links and images, but for those on other sites."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))
    return [target for target in targets if not re.match(r"\w+:", target)]


def anchors_of(page):
    """The anchors that GitHub gives its headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def words_of(command):
    return shlex.split(command.replace("\\\n", ""), comments=True)


def commands_in_blocks(page):
    """The arguments of each call of trainrank in its `sh` and `console` blocks."""
    scripts = []
    for block in FENCE.finditer(page.read_text()):
        if block["language"] == "sh":
            scripts.append(HERE_DOCUMENT.sub("", block["body"]))
        elif block["language"] == "console":
            scripts += [example["command"] for example in EXAMPLE.finditer(block["body"])]
    return [arguments for script in scripts for arguments in _calls(script)]


def commands_in_prose(page):
    """The arguments of each call of trainrank between backticks."""
    spans = re.findall(r"`([^`]*)`", prose_of(page))
    return [words_of(span)[1:] for span in spans if re.match(r"trainrank\s", span)]


def _calls(script):
    # A quoted argument may hold line breaks and the shell's operators.
    argument = r"""(?:"[^"]*"|'[^']*'|[^\n"'|&;>#]|(?<=\S)#)"""
    call = rf"(?:^|[|&;]) *(?:\w+=\S+ )*trainrank(?=\s|$)({argument}*)"
    return map(words_of, re.findall(call, script.replace("\\\n", ""), re.M))
