"""Reads the tables of the transformer model back, for the models that forecast with them."""

from collections.abc import Sequence

import pandas as pd

from trainrank.models.transformer.forecaster import Calibration
from trainrank.models.transformer.forecasts import Fitted, OwnRun
from trainrank.models.transformer.job import Chip
from trainrank.validation import typed_rows


def chips_by_name(listed: pd.DataFrame) -> dict[str, Chip]:
    """The rows of forecast_chips."""
    return {chip.accelerator: chip for chip in typed_rows(Chip, listed)}


def fitted_from(
    estimates: pd.DataFrame,
    constants: pd.DataFrame,
    intervals: pd.DataFrame,
    listed: pd.DataFrame,
    own_runs: Sequence[OwnRun] = (),
) -> Fitted:
    return Fitted(
        dict(zip(constants.constant, constants.value, strict=True)),
        {row.situation: row for row in typed_rows(Calibration, intervals)},
        chips_by_name(listed),
        frozenset(estimates.accelerator),
        own_runs,
    )
