"""Builds a run's tables without a Prefect task for each step.

Those hundred tasks are a third of a small run's time. They are still made in the test of the graph,
and wherever a test starts the real command, `serve` or a worker.
"""

IN_THE_FLOW = "trainrank.flows.publishing.run_steps"


def run_steps_plainly(build, _sources):
    for step in build.steps():
        step.run()
    return []
