"""A model gives the same tables in a worker process, and a worker's end costs nothing."""

from dataclasses import replace
from queue import SimpleQueue

import pandas as pd
import psutil
import pytest

from tests.modelled import comparable
from trainrank.models.ranking.model import IMPORTANCE
from trainrank.warehouse import fitters
from trainrank.warehouse.isolation import run_isolating

COUNTS = [2**n for n in range(12)]
RESULTS = comparable(accelerator_count=COUNTS, minutes=[900 / count**0.8 for count in COUNTS])


def test_a_worker_fits_as_this_process_does_and_is_not_missed_when_it_dies():
    def refuse(_):
        raise OSError("fitted here")

    here, _ = run_isolating(IMPORTANCE, [RESULTS], {})
    assert len(here["feature_importance"]) > 0
    # The worker knows a model by its name, so only this process would call `refuse`.
    only_elsewhere, ready = replace(IMPORTANCE, fit=refuse), SimpleQueue()
    before = {*psutil.Process().children()}
    with fitters._worker(ready.put):
        fit, (worker,) = ready.get(timeout=120), {*psutil.Process().children()} - before
        there, _ = fit(only_elsewhere, [RESULTS], {})
        pd.testing.assert_frame_equal(there["feature_importance"], here["feature_importance"])
        worker.kill()
        with pytest.raises(OSError, match="fitted here"):
            fit(only_elsewhere, [RESULTS], {})


def test_no_worker_outlives_the_build():
    before = {*psutil.Process().children()}
    with fitters.fitters(3):
        assert len({*psutil.Process().children()} - before) == 2
    assert {*psutil.Process().children()} <= before
