"""One declaration is all that a source or a model needs, and Prefect's graph follows from it."""

from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import pytest

from tests.inhouse import write
from tests.processes import (
    HTTP,
    arrow_tables,
    ask,
    manifest,
    newest_artifacts,
    select,
    wait_until,
)
from tests.rounds import small_round
from tests.steps import IN_THE_FLOW
from trainrank import models, schemas, sources

TOYS = Path(__file__).parents[1] / "toys"
DAY = "2026-03-01 00:00:00"


@pytest.fixture
def with_toys(monkeypatch):
    """As if the folders in tests/toys/ lay in trainrank/."""
    for package, folder in ((sources, "sources"), (models, "models"), (schemas, "schemas")):
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(TOYS / folder)])


def newest_graph(api):
    """The names of the tasks that each task of the last run waited for, as the UI draws them."""
    (run,) = ask(api, "flow_runs", sort="START_TIME_DESC", limit=1)
    nodes = dict(HTTP.get(f"{api}/flow_runs/{run['id']}/graph-v2").json()["nodes"])
    return {
        node["label"]: {nodes[edge["id"]]["label"] for edge in node["parents"]}
        for node in nodes.values()
    }


def upstream(graph, name):
    return set().union(*({parent, *upstream(graph, parent)} for parent in graph[name]))


def test_a_toy_source_and_model_are_read_published_and_drawn(
    with_toys, pipeline, prefect_api, home, source, caplog, monkeypatch
):
    from trainrank.tasks.build import run_steps

    monkeypatch.setattr(IN_THE_FLOW, run_steps)
    small_round(source)
    write(home.root / "weather/a.csv", "room,temp_c\nhall,20\nhall,24\nhall,999\n")
    pipeline()
    assert arrow_tables(home)["room_readings"].num_rows == 2
    assert select(home, "from room_means") == [("hall", 22, 2)]
    assert select(home, "select source, file, line from quarantine") == [("weather", "a.csv", 4)]
    assert [item["name"] for item in manifest(home)["inputs"]["weather"]] == ["a.csv"]

    wait_until(lambda: "leave artifacts" in newest_graph(prefect_api), "the last task")
    graph = newest_graph(prefect_api)
    assert not any(parents for name, parents in graph.items() if name.startswith("source:"))
    assert graph["model: rooms"] == {"source: weather"}
    assert graph["model: scaling"] == {"features: scaling_points"}
    assert "source: prices" in upstream(graph, "model: ranking")
    assert not {"source: prices", "source: weather"} & upstream(graph, "model: regression")
    lineage = newest_artifacts(prefect_api)["lineage"].replace("\\", "")
    assert "| model: rooms | room_means | room_readings | weather |" in lineage

    caplog.clear()
    write(home.root / "weather/b.csv", "Room;Temp_C;Measured_at\ncellar;12,5;1 Mar 2026\n;9;\n")
    pipeline()
    assert select(home, "from room_means") == [("cellar", 12.5, 1), ("hall", 22, 2)]
    assert select(home, "select max(measured_at)::text from room_readings")[0] == (DAY,)
    assert select(home, "select line, reason from quarantine")[-1] == (3, "room is missing")
    assert "rooms model for 1 of 2 rooms" in caplog.text
    assert "ranking model" not in caplog.text


def test_independent_models_run_side_by_side_and_a_failure_is_raised_as_it_is(
    prefect_api, monkeypatch
):
    from prefect import flow

    from trainrank.tasks.build import run_steps
    from trainrank.warehouse.build import Step

    # Neither model can end unless the other has begun.
    both, ran = Barrier(2, timeout=60), []
    first = Step("model", "first", (), (), both.wait)
    failing = Step("model", "failing", (), (), lambda: both.wait() / 0)
    after = Step("marts", "after", (), (), lambda: ran.append("after"))
    build = SimpleNamespace(steps=lambda: {first: [], failing: [], after: [first, failing]})
    monkeypatch.setattr("trainrank.tasks.build.MODELS_AT_ONCE", 2)
    with pytest.raises(ZeroDivisionError):
        flow(lambda: run_steps(build, {}), name="two models")()
    assert ran == []
