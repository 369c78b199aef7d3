"""Looks up the links of the accelerators that nccl-tests names."""

from collections.abc import Sequence

import pandas as pd

from trainrank.catalog.spellings import AcceleratorIndex, Listed
from trainrank.host import Host
from trainrank.models.hosts.nccl_checks import Chip
from trainrank.validation import typed_rows


def chips_of(hosts: Sequence[Host], accelerators: pd.DataFrame) -> dict[str, Chip]:
    """Of a name with several variants, the one with the slowest link, so as to raise no alarm."""
    # DuckDB hands lists over as arrays.
    aliases = accelerators.aliases.map(list, na_action="ignore")
    listed = accelerators.assign(accelerator=accelerators.name, aliases=aliases)
    index = AcceleratorIndex(typed_rows(Listed, listed))
    by_name = dict(zip(listed.name, typed_rows(Chip, listed), strict=True))
    names = {test.accelerator for host in hosts for test in host.tests if test.accelerator}
    return {
        name: min((by_name[one] for one in variants), key=lambda chip: chip.link_gb_s or 0)
        for name in names
        if (variants := index.variants(name))
    }
