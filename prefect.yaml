# For a team's own Prefect server and work pool: see docs/reference/pipeline.md.
# The workers' environment sets TRAINRANK_HOME.
name: trainrank

definitions:
  work_pool: &work_pool
    name: trainrank
    job_variables:
      env:
        # Prefect is imported before trainrank can switch its usage reports off.
        DO_NOT_TRACK: "1"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"

deployments:
  - name: nightly
    description: Reads new and amended rounds, and publishes if anything has changed.
    entrypoint: flows/pipeline.py:pipeline
    work_pool: *work_pool
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC

  - name: backfill
    description: Choose Run, then Custom run, to read rounds, the inbox or a connection again.
    entrypoint: flows/pipeline.py:pipeline
    work_pool: *work_pool
