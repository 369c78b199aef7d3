"""Makes the row in which the store keeps a host."""

from collections.abc import Iterable

from trainrank.files import hash_json
from trainrank.host import Host
from trainrank.host_settings import all_settings, is_label
from trainrank.rows import Values
from trainrank.text import storable


def host_row(host: Host, run_files: Iterable[str]) -> Values:
    settings = {name: value for name, value in all_settings(host).items() if not is_label(name)}
    return {
        "host": storable(host.name),
        "file": storable(host.file),
        "run_files": [storable(file) for file in run_files],
        "run_id": host.run_id and storable(host.run_id),
        "accelerator": host.accelerator,
        # Only a record's settings part results, since released results had pasted output too.
        "settings_key": host.run_id and hash_json(sorted(settings.items()))[:16],
        "evidence": host.as_json(),
    }
