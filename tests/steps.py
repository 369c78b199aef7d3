"""What tests leave out of a run in their own process or in a fork.

The tasks that build the tables, the processes that fit models and the comments on the database's
columns are half of a small run's time. All are still made wherever a test starts the real command,
`serve` or a worker.
"""

IN_THE_FLOW = "trainrank.flows.publishing.run_steps"


def run_steps_plainly(build, _sources):
    for step in build.steps():
        step.run()
    return []


def leave_out_comments(patch):
    patch.setattr("trainrank.warehouse.export._comment", lambda *_: None)


def hurried_pipeline(patch):
    """The flow. Until `patch` is undone, it runs without those, and retries without a pause."""
    from trainrank.flows.pipeline import pipeline

    patch.setattr(IN_THE_FLOW, run_steps_plainly)
    patch.setattr("trainrank.flows.publishing.MODELS_AT_ONCE", 1)
    patch.setattr("trainrank.tasks.retries.contact.retry_delay_seconds", 0)
    leave_out_comments(patch)
    return pipeline
