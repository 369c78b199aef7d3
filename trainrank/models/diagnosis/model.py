"""Declares the models that find software gaps between results, and faults in GPU telemetry."""

from trainrank.models.declaration import Model
from trainrank.models.diagnosis.gpu_health import judge_gpus
from trainrank.models.diagnosis.stack_gaps import find_stack_gaps
from trainrank.schemas.gaps import STACK_GAPS
from trainrank.schemas.telemetry import GPU_HEALTH

GAPS = Model(
    "gaps",
    inputs=("stack_pairs", "comparable_results"),
    outputs=(STACK_GAPS,),
    fit=lambda pairs, results: {"stack_gaps": find_stack_gaps(pairs, results)},
    refit_by="workload",
)
HEALTH = Model(
    "health",
    inputs=("logged_gpus",),
    outputs=(GPU_HEALTH,),
    fit=lambda logged: {"gpu_health": judge_gpus(logged)},
    refit_by="source",
)
