"""Fetches the values that an MLflow run logged for one metric.

For the client's own request, a server on SQLite, which is MLflow's default, scans that metric's
values of all runs. A first pull would grow with the square of the runs. The request behind MLflow's
charts uses an index if it is given a range of steps, so it is tried first.
"""

import json
from collections.abc import Sequence
from typing import Any

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.protos.service_pb2 import GetMetricHistoryBulkInterval
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import call_endpoint

from trainrank.sources.runs.tracked import Point

_CHART = "/api/2.0/mlflow/metrics/get-history-bulk-interval"
# The most points that a chart gets. Those of a longer history are spread over all of it.
_CHART_POINTS = 2500
_CHART_STEPS = range(-(2**31), 2**31)


def history(
    client: MlflowClient, run_id: str, name: str, last_step: int, may_be_sample: bool
) -> list[Point]:
    has_charts = client.tracking_uri.startswith("http") and last_step in _CHART_STEPS
    values = _charted(client.tracking_uri, run_id, name, last_step) if has_charts else []
    if not values or (len(values) >= _CHART_POINTS and not may_be_sample):
        values = client.get_metric_history(run_id, name)
    return sorted(Point(one.step, one.timestamp / 1000, one.value) for one in values)


def _charted(url: str, run_id: str, name: str, last_step: int) -> Sequence[Any]:
    asked = {"run_ids": [run_id], "metric_key": name, "max_results": _CHART_POINTS}
    asked |= {"start_step": _CHART_STEPS.start, "end_step": last_step}
    credentials = get_default_host_creds(url)  # type: ignore[no-untyped-call]
    reply = GetMetricHistoryBulkInterval.Response()
    try:
        return list(call_endpoint(credentials, _CHART, "GET", json.dumps(asked), reply).metrics)
    except MlflowException:
        # An older server lacks the request. Any other fault recurs in the client's own.
        return []
