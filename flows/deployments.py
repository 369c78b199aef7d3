"""The two deployments that `trainrank serve` offers. prefect.yaml has the same for work pools."""

from typing import cast

from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from trainrank.errors import UserError
from trainrank.flows.pipeline import pipeline
from trainrank.settings import Settings

DESCRIPTIONS = {
    "nightly": "Reads new and amended rounds, and publishes if anything has changed.",
    "backfill": "Choose Run, then Custom run, to read rounds, the inbox or a connection again.",
}


def deployments(settings: Settings) -> list[RunnerDeployment]:
    schedules = {"nightly": [_nightly_schedule(settings)], "backfill": []}
    return [
        cast(
            RunnerDeployment,
            pipeline.to_deployment(
                name,
                description=description,
                schedules=schedules[name],
                # By module, because a run may start in any folder.
                entrypoint_type=EntrypointType.MODULE_PATH,
            ),
        )
        for name, description in DESCRIPTIONS.items()
    ]


def _nightly_schedule(settings: Settings) -> CronSchedule:
    try:
        return CronSchedule(cron=settings.cron, timezone=settings.timezone)
    except ValueError as error:
        raise UserError(
            f'cron is "{settings.cron}" and timezone is "{settings.timezone}"; expected five'
            ' fields such as "0 2 * * *", and a zone such as "Europe/Berlin".'
        ) from error
