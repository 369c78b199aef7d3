"""The kinds of source that runs, jobs and telemetry are pulled from, and how they differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """A kind of source. The module of its name pulls from it."""

    # What it gives.
    noun: str
    example: str
    # The optional extra that installs its client, which has the same name.
    extra: str | None = None
    # The variables from which its client takes credentials. A secret of one text fills the first.
    credentials: tuple[str, ...] = ()
    # How many runs, logs or jobs go into the store together, and how many `connect` tries.
    part_size: int = 1000
    trial_size: int = 20


KINDS = {
    "folder": Kind("run", "/scratch/logs"),
    "mlflow": Kind(
        "run",
        "https://mlflow.example.com",
        "mlflow",
        ("MLFLOW_TRACKING_TOKEN", "MLFLOW_TRACKING_PASSWORD", "DATABRICKS_TOKEN"),
    ),
    "wandb": Kind("run", "ENTITY/PROJECT", "wandb", ("WANDB_API_KEY",)),
    "slurm": Kind("job", "sacct", part_size=20_000, trial_size=10_000),
    "prometheus": Kind(
        "GPU",
        "http://prometheus.example.com:9090",
        credentials=("PROMETHEUS_TOKEN",),
        part_size=50,
    ),
}
