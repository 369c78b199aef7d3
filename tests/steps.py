"""What tests leave out of a run in their own process or in a fork: tasks for the steps, and pauses.

The hundred tasks that build the tables are a third of a small run's time. They are still made in
the test of the graph, and wherever a test starts the real command, `serve` or a worker.
"""

IN_THE_FLOW = "trainrank.flows.publishing.run_steps"


def run_steps_plainly(build, _sources):
    for step in build.steps():
        step.run()
    return []


def hurried_pipeline(patch):
    """The flow. Until `patch` is undone, it runs its steps plainly and retries without a pause."""
    from trainrank.flows.pipeline import pipeline

    patch.setattr(IN_THE_FLOW, run_steps_plainly)
    patch.setattr("trainrank.tasks.sources.contact.retry_delay_seconds", 0)
    return pipeline
