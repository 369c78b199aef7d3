"""Runs each SQL file and model as a task that waits for just the steps whose tables it reads."""

from collections.abc import Callable, Mapping
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State

from trainrank.warehouse.build import Build, Step


@task(name="build", task_run_name="{title}", cache_policy=NO_CACHE)
def run_step(title: str, run: Callable[[], object]) -> None:
    run()


def run_steps(build: Build, sources: Mapping[str, State[Any]]) -> list[State[Any]]:
    """`sources` has each source's finished task. Returns the tasks that no other waited for."""
    steps, states = build.steps(), dict[Step, State[Any]]()
    for step, upstream in steps.items():
        if step.kind == "source":
            step.run()
            states[step] = sources[step.name]
        else:
            earlier: list[Any] = [states[other] for other in upstream]
            states[step] = run_step(step.title, step.run, wait_for=earlier, return_state=True)
            states[step].result()
    awaited = {other for upstream in steps.values() for other in upstream}
    return [state for step, state in states.items() if step not in awaited]
