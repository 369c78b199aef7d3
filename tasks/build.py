"""Runs each SQL file and model as a task that waits for just the steps whose tables it reads."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State
from prefect.task_runners import ThreadPoolTaskRunner

from trainrank.models.declaration import one_thread_per_fit
from trainrank.warehouse.build import Build, Step

# Each beyond the first is a process with 0.2 GB of libraries, and few models take long.
MODELS_AT_ONCE = min(os.cpu_count() or 1, 4)


@task(name="build", task_run_name="{title}", cache_policy=NO_CACHE)
def run_step(title: str, run: Callable[[], object]) -> None:
    run()


def run_steps(build: Build, sources: Mapping[str, State[Any]]) -> list[Any]:
    """Runs the SQL in turn, and beside it each model as soon as its inputs are there.

    `sources` has each source's finished task. Returns the tasks that no other waited for.
    """
    steps, tasks = build.steps(), dict[Step, Any]()
    # BLAS has one limit for all threads, which the first fit to end would otherwise lift.
    with one_thread_per_fit(), ThreadPoolTaskRunner[Any](MODELS_AT_ONCE) as models:
        for step, upstream in steps.items():
            earlier = [tasks[other] for other in upstream]
            call: dict[str, Any] = {"title": step.title, "run": step.run}
            if step.kind == "source":
                step.run()
                tasks[step] = sources[step.name]
            elif step.kind == "model":
                tasks[step] = models.submit(run_step, call, wait_for=earlier)
            else:
                _raise_first_failure(earlier)
                tasks[step] = run_step(**call, wait_for=earlier, return_state=True)
                tasks[step].result()
                build.drop_tables_after(step)
        _raise_first_failure(list(tasks.values()))
    awaited = {other for upstream in steps.values() for other in upstream}
    return [task for step, task in tasks.items() if step not in awaited]


def _raise_first_failure(tasks: list[Any]) -> None:
    """Waits for them in order, so that the error is a cause and not "an upstream task failed"."""
    for one in tasks:
        one.result()
