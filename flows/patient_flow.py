"""A Prefect flow that waits long for a slow embedded server, and starts without FastAPI."""

from typing import Any

from prefect import Flow
from prefect.settings import PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS, temporary_settings
from pydantic_core import to_jsonable_python

from trainrank.settings import SERVER_START_LIMIT_S


class PatientFlow(Flow[..., Any]):
    """The kind of flow that the pipeline is. It waits for a server as long as `run` does."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # A variable would not do: the caller may have imported Prefect, which reads them once.
        limit = PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS
        with temporary_settings(set_defaults={limit: SERVER_START_LIMIT_S}):
            return super().__call__(*arguments, **options)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Prefect would import FastAPI for this, which is a tenth of a night without change."""
        return dict(to_jsonable_python(parameters, fallback=repr))
