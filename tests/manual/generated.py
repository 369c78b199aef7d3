"""The reference pages that are made from the code. Running this module writes them."""

import argparse
import contextlib
import inspect
import json
from unittest import mock

import click

from tests.manual.dictionary import data_dictionary
from tests.manual.pages import DOCS
from trainrank import recorder
from trainrank.cli.command_line import app
from trainrank.cli.jobs import JOBS, command_of
from trainrank.settings import ModelSettings, Settings

_SHARED = ("--details", "--format", "--home")

_COMMANDS_OPENING = """# Commands

This page lists every command with its options, as `trainrank COMMAND --help` does. `make docs`
writes it from the code. The [job pages](../README.md#jobs) show the commands at work, and the
[exit statuses](pipeline.md#exit-statuses) are with the pipeline.

`trainrank` alone says what the home folder holds, and `trainrank --version` prints the version.
Many commands share these options:
"""
_SETTINGS_OPENING = """# Settings

Each setting is a key in the file `trainrank.toml` in the home folder, or an environment variable
`TRAINRANK_<NAME>`, such as `TRAINRANK_PORT`. If both are set, the variable wins. In a variable, the
items of a list stand between commas. In the file, a relative folder starts at the home folder.
`make docs` writes this page from the code.

```toml
cron = "30 3 * * *"
exchange_rates = ["1 EUR = 1.08 USD"]
```
"""


def commands_page():
    shared = [one for one in app.commands["plan"].params if one.opts[0] in _SHARED]
    sections = []
    for job, examples in JOBS.items():
        sections += [f"## {job}\n", *map(_command_section, examples)]
    return "\n".join([_COMMANDS_OPENING, _options_table(map(_option_row, shared)), *sections])


def settings_page():
    of_models = list(ModelSettings.model_fields)
    others = [name for name in Settings.model_fields if name not in of_models]
    return "\n".join(
        [
            _SETTINGS_OPENING,
            "## Settings that shape the answers\n",
            "After a change to one of these, the next run publishes anew.\n",
            _settings_table(of_models),
            "## Settings of the sources and the schedule\n",
            _settings_table(others),
        ]
    )


GENERATED = {
    DOCS / "reference/commands.md": commands_page,
    DOCS / "reference/settings.md": settings_page,
    DOCS / "reference/tables.md": data_dictionary,
}


def recorder_parser():
    """The parser of `record`, which the recorder makes and uses in one function."""
    parsing = mock.patch.object(
        argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit
    )
    with parsing as parse_args, contextlib.suppress(SystemExit):
        recorder.main([], "trainrank record")
    return parse_args.call_args.args[0]


def _command_section(example):
    name = command_of(example)
    command = app.commands[name]
    own = [one for one in command.params if one.opts[0] not in _SHARED]
    rows = _recorder_rows() if name == "record" else list(map(_option_row, own))
    shared = [f"`{one.opts[0]}`" for one in command.params if one.opts[0] in _SHARED]
    purpose = inspect.cleandoc(command.help)
    parts = [f"### {name}\n", f"{purpose}\n", f"```sh\ntrainrank {example}\n```\n"]
    parts += [_options_table(rows)] * bool(rows)
    parts += [f"Shared options: {', '.join(shared)}.\n"] * bool(shared)
    return "\n".join(parts)


def _option_row(option):
    if option.param_type_name == "argument":
        usage = option.name.upper() + "..." * (option.nargs < 0)
        return usage if option.required else f"[{usage}]", option.help or ""
    value = (
        "|".join(option.type.choices) if isinstance(option.type, click.Choice) else option.metavar
    )
    usage = ", ".join([*option.opts, *option.secondary_opts]) + f" {value}" * (not option.is_flag)
    remarks = [option.help, "Required." * option.required]
    if not option.is_flag and (default := option.to_info_dict()["default"]):
        remarks.append(f"Default: {default}.")
    return usage, " ".join(filter(None, remarks))


def _recorder_rows():
    rows = []
    for action in recorder_parser()._actions[1:]:
        usage = " ".join([*action.option_strings, action.metavar or action.dest.upper()])
        meaning = action.help % {"default": action.default}
        rows.append((usage, f"{meaning[0].upper()}{meaning[1:]}."))
    return rows


def _options_table(rows):
    return _table(("Option", "Meaning"), [(f"`{usage}`", meaning) for usage, meaning in rows])


def _settings_table(names):
    fields = {name: Settings.model_fields[name] for name in names}
    rows = [
        (f"`{name}`", f"`{json.dumps(one.default)}`" if one.default else "none", one.description)
        for name, one in fields.items()
    ]
    return _table(("Setting", "Default", "Meaning"), rows)


def _table(headings, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (headings, *rows)]
    first, *others = (f"| {line} |\n" for line in lines)
    return "".join([first, "|---" * len(headings) + "|\n", *others])


if __name__ == "__main__":
    for page, text_of in GENERATED.items():
        page.write_text(text_of())
