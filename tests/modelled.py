"""The pipeline's tables without Prefect, and made-up input for the models."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from trainrank.catalog.entries import load_catalog
from trainrank.models.diagnosis.gpu_health import judge_gpus
from trainrank.models.diagnosis.stack_gaps import find_stack_gaps
from trainrank.models.power.effects import layout_effects, power_effects
from trainrank.models.prediction.fitting import fit_predictions
from trainrank.models.ranking.importance import feature_importance
from trainrank.models.ranking.model import cluster_and_rank
from trainrank.models.regression.fitting import fit_regressions
from trainrank.models.regression.terms import nightly_specifications
from trainrank.models.scaling.curves import fit_scaling
from trainrank.schemas.marts import RESULTS
from trainrank.sources.mlperf.discovery import look_for, rounds_in_folder
from trainrank.sources.mlperf.fetch import read_folder
from trainrank.sources.mlperf.round_data import validate
from trainrank.sources.prices.price_files import load_prices
from trainrank.warehouse.features import derive_tables
from trainrank.warehouse.inbox_sync import sync_inbox
from trainrank.warehouse.store import open_store, replace_round

SPECIFICATIONS = nightly_specifications([])


def derived(home, source):
    """Stores the source and the inbox without Prefect, and gives the derived tables."""
    with home.exclusive(print), open_store(home) as store:
        for name in rounds_in_folder(source):
            data = validate(read_folder(look_for(str(source), name, 5)))
            replace_round(store, data.version, data.as_arrow(), datetime.now(UTC))
        sync_inbox(store, home, print, print)
        return derive_tables(store, load_catalog(home.catalog), load_prices(home), SPECIFICATIONS)


def with_models(tables):
    scaling = fit_scaling(tables["scaling_points"], 0.7)
    return tables | {
        **cluster_and_rank(tables, 5, 0.9),
        "feature_importance": feature_importance(tables["comparable_results"]),
        "scaling_curves": scaling.curves,
        "scaling_summaries": scaling.summaries,
        **fit_predictions(tables["forecast_cells"], tables["backtest_results"]),
        "stack_gaps": find_stack_gaps(tables["stack_pairs"], tables["comparable_results"]),
        "gpu_health": judge_gpus(tables["logged_gpus"]),
        "power_effects": power_effects(tables["comparable_results"]),
        "layout_effects": layout_effects(tables["parallel_layouts"]),
        **fit_regressions(tables["observations"], SPECIFICATIONS),
    }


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
