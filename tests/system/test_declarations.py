"""One declaration is all that a source or a model needs, and Prefect's graph follows from it."""

from pathlib import Path

import httpx
import pytest

from tests.inhouse import write
from tests.processes import (
    arrow_tables,
    ask,
    manifest,
    newest_artifacts,
    select,
    wait_until,
)
from tests.rounds import small_round
from tests.steps import IN_THE_FLOW
from trainrank import models, sources

TOYS = Path(__file__).parents[1] / "toys"


@pytest.fixture
def with_toys(monkeypatch):
    """As if the folders in tests/toys/ lay in trainrank/sources/ and trainrank/models/."""
    for package, folder in ((sources, "sources"), (models, "models")):
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(TOYS / folder)])


def newest_graph(api):
    """The names of the tasks that each task of the last run waited for, as the UI draws them."""
    (run,) = ask(api, "flow_runs", sort="START_TIME_DESC", limit=1)
    nodes = dict(httpx.get(f"{api}/flow_runs/{run['id']}/graph-v2").json()["nodes"])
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
    assert select(home, "from room_means") == [("hall", 22)]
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
    write(home.root / "weather/b.csv", "room,temp_c\ncellar,12\n")
    pipeline()
    assert select(home, "from room_means") == [("cellar", 12), ("hall", 22)]
    assert "rooms model for 1 of 2 rooms" in caplog.text
    assert "ranking model" not in caplog.text
