"""What was released stays. `make promises` adds what is new to tests/released.txt."""

import tempfile
from collections import defaultdict
from pathlib import Path

import typer

from tests.inhouse import write
from tests.modelled import derived
from tests.rounds import small_round
from trainrank.cli.app import app
from trainrank.files import hash_file
from trainrank.home import Home
from trainrank.schemas.published import PUBLISHED_TABLES
from trainrank.settings import Settings
from trainrank.sources.inhouse.fields import FIELDS, IN_UNIT
from trainrank.sql import SQL

RELEASED = Path(__file__).with_name("released.txt")


def offered(folder):
    commands = typer.main.get_command(app).commands
    return {
        **{f"table {schema.name}": list(schema.columns) for schema in PUBLISHED_TABLES},
        **{
            f"command {name}": [o for p in command.params for o in p.opts if o.startswith("--")]
            for name, command in commands.items()
        },
        "settings": list(Settings.model_fields),
        "fields": [*FIELDS, *IN_UNIT],
        "migrations": [f"{f.stem}@{hash_file(f)[:12]}" for f in (SQL / "migrations").iterdir()],
        "ids": ids(folder),
    }


def ids(folder):
    small_round(folder / "source", results=1)
    runs = "model,gpu,tokens/s,power_cap,note\nw,8xH100,0.1,700,é\nw,8xH100,2e9,350.5,\n"
    write(folder / "home/inbox/runs.csv", runs)
    tables = derived(Home(folder / "home"), folder / "source")
    return [*tables["results"].result_id, *tables["runs"].run_id, *tables["power_sweeps"].sweep_id]


def released():
    lines = (line.partition(": ") for line in RELEASED.read_text().splitlines())
    return defaultdict(set, {subject: set(names.split()) for subject, _, names in lines})


def test_everything_released_is_still_there(tmp_path):
    now = offered(tmp_path)
    lost = {subject: names - set(now.get(subject, ())) for subject, names in released().items()}
    assert len(lost) > 50
    assert {subject: names for subject, names in lost.items() if names} == {}


if __name__ == "__main__":
    promised = released()
    with tempfile.TemporaryDirectory() as temporary:
        for subject, names in offered(Path(temporary)).items():
            promised[subject].update(names)
    RELEASED.write_text(
        "".join(f"{s}: {' '.join(sorted(promised[s]))}\n" for s in sorted(promised))
    )
