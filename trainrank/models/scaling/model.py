"""Declares the model that fits scaling curves."""

from trainrank.models.declaration import Model
from trainrank.models.scaling.curves import fit_scaling
from trainrank.schemas.scaling import SCALING_CURVES, SCALING_SUMMARIES

SCALING = Model(
    "scaling",
    inputs=("scaling_points",),
    outputs=(SCALING_CURVES, SCALING_SUMMARIES),
    fit=fit_scaling,
    settings=("knee_efficiency",),
)
