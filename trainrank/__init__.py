"""Ranks accelerator configurations for training, from MLPerf Training results."""

import gc
import os

# Importing Prefect and the statistics libraries makes a million objects that never die. Collecting
# less often takes a quarter off that, in the command, its server, scheduled runs and workers alike.
gc.set_threshold(100_000)

# These libraries report usage unless told otherwise before they are imported.
os.environ.update(
    DO_NOT_TRACK="1",
    GX_ANALYTICS_ENABLED="false",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
)
