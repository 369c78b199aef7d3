"""The pipeline's tables without Prefect, and made-up input for the models."""

import numpy as np
import pandas as pd

from trainrank.catalog.entries import load_catalog
from trainrank.models.declaration import registered_models
from trainrank.models.regression.terms import nightly_specifications
from trainrank.schemas.marts import RESULTS
from trainrank.settings import load_settings
from trainrank.sources.declaration import Request, registered_sources
from trainrank.warehouse.build import Build
from trainrank.warehouse.ingest import sync_source

SPECIFICATIONS = nightly_specifications([])


class Derived:
    """A home's tables by name. Each is built, with what it needs, when it is first asked for."""

    def __init__(self, home, store, previous=None):
        home.create()
        request, sources = Request(home, load_settings(home)), registered_sources()
        self.states = {source: sync_source(store, source, request) for source in sources}
        for state in self.states.values():
            state.clear_markers()
        declared = load_catalog(home.catalog), sources, registered_models()
        self.build = Build(store, *declared, request.settings, previous)

    def __getitem__(self, name):
        self.build.make(name)
        return self.build.frame(name)

    def whole(self):
        self.build.make(*self.build.schemas)
        return self.build


def comparable(**columns):
    """Rows as sql/features/comparable_results.sql gives them; what is not given is unknown."""
    given = pd.DataFrame(columns)
    usual = {
        "result_id": given.index.map("{:04}".format),
        **{"workload": "w", "accelerator": "chip", "source": "mlperf", "measure": "minutes"},
        **{"is_verified": True, "is_benchmark": True, "run_count": 5},
        **dict.fromkeys(["relative_error", "job_energy_kj", "peak_tflops", "years"], np.nan),
        "job_minutes": given.minutes.astype(float),
        "job_accelerator_minutes": (given.minutes * given.accelerator_count).replace(0, np.nan),
    }
    return given.reindex(columns=list(RESULTS.columns)).assign(**usual).assign(**columns)
