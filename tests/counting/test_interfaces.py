"""The library, HTTP and MCP give what the commands give."""

import pytest
from starlette.testclient import TestClient

import vidwhen
from tests.counting.staging import passing
from vidwhen.mcp.access import Access
from vidwhen.web.app import make_app
from vidwhen.web.workspace import Workspace

LINE = {"name": "gate", "points": [[0.5, 0], [0.5, 1]]}


@pytest.fixture
def library(stage, tiny, tmp_path):
    stage.video("2026-03-01_10-00-00.mp4", 12, passing("car", 1, 5), passing("fox", 7, 11))
    stage.video("2026-03-02_10-00-00.mp4", 2)
    with vidwhen.Library(tmp_path / "library") as opened:
        opened.index(stage.folder, quality="fast")
        yield opened


@pytest.fixture
def client(library):
    workspace, headers = Workspace(library.folder), {"Authorization": "Bearer secret"}
    yield TestClient(make_app(workspace, "secret"), "http://127.0.0.1", headers=headers)
    workspace.close()


def test_a_period_of_a_library(library, cli):
    found = cli("events", "--library", library.folder, "--until", "2026-03-01", "--json").json
    assert ([event["what"] for event in found["events"]], found["empty"]) == (["car", "fox"], [])
    assert len(vidwhen.events(library, since="2026-03-02").empty) == 1


def test_counting_over_http_with_corrections(client, library, stage, tmp_path):
    asked = {"texts": ["vehicle"], "lines": [LINE], "every": "12h"}
    expected = vidwhen.count(stage.folder, "vehicle", lines="gate=0.5,0,0.5,1", every="12h")
    expected.export(table := tmp_path / "counts.csv")
    assert client.post("/api/count/export", json=asked).content == table.read_bytes()
    car, fox = client.post("/api/count", json={"texts": ["anything"]}).json()["counts"][0]["things"]
    corrections = [car | {"name": None}, fox | {"name": "a lorry"}]
    (count,) = client.post("/api/count", json=asked | {"corrections": corrections}).json()["counts"]
    assert [(each["struck"], each["name"]) for each in count["things"]] == [
        (True, None),
        (False, "a lorry"),
    ]
    assert (count["total"], [crossing["time"] for crossing in count["crossings"]]) == (1, [9])
    assert client.get(f"/api/videos/{car['id']}/boxes?track=1").json() == {
        "1": [[[1, 0.05, 0.45, 0.15, 0.55], [5, 0.85, 0.45, 0.95, 0.55]]]
    }
    paths = client.post("/api/paths", json={"video": car["id"], "texts": ["fox"]}).json()
    assert (paths["picture"]["id"], paths["paths"]) == (car["id"], [[[0.1, 0.5], [0.9, 0.5]]])
    refused = client.post("/api/count", json=asked | {"lines": [{"points": [[2, 0], [0, 1]]}]})
    assert (refused.status_code, "outside the picture" in refused.text) == (400, True)


def test_events_over_http_with_corrections(client):
    found = client.post("/api/events", json={}).json()
    (car, fox), (empty,) = found["events"], found["empty"]
    assert empty["video"].endswith("03-02_10-00-00.mp4")
    asked = {"names": [car | {"what": None}, fox | {"what": "cat"}]}
    events = client.post("/api/events", json=asked).json()["events"]
    assert [(event["what"], event["struck"]) for event in events] == [("car", True), ("cat", False)]
    rows = client.post("/api/events/export", json=asked).text.splitlines()
    assert [row.split(",")[3] for row in rows] == ["what", "cat", "empty"]


def test_corrections_on_the_page_reach_the_commands(client, library, stage, cli):
    car, _ = client.post("/api/count", json={"texts": ["anything"]}).json()["counts"][0]["things"]
    _, fox = client.post("/api/events", json={}).json()["events"]
    change = {"corrections": {"a": car | {"name": None}}, "names": {"b": fox | {"what": "cat"}}}
    assert client.patch(f"/api/camera?video={car['id']}", json=change).status_code == 200
    counted = cli("count", stage.folder, "car", "--library", library.folder, "--json").json
    assert counted["counts"][0]["total"] == 0
    assert [event.what for event in vidwhen.events(library)] == ["car", "cat"]
    taught = vidwhen.events(library, teach=[(fox["video"], 7, 11, "dog")])
    assert [event.what for event in taught] == ["car", "dog"]
    assert vidwhen.count(stage.folder, "car")[0].total == 1


def test_an_agent_counts_only_what_it_may_read(library, stage, tmp_path):
    pytest.importorskip("mcp")
    from vidwhen.core.progress import silent
    from vidwhen.mcp.counting import CountingTools

    secret = stage.video("../private/secret.mp4", 6, passing("car", 1, 5))
    (stage.folder / "link.mp4").symlink_to(secret)
    tools = CountingTools(Access(library, [stage.folder], tmp_path / "out"), None, silent)
    reply = tools.count(["car"], str(stage.folder), ["0.5,0,0.5,1"], export="cars.csv")
    assert [crossing["time"] for crossing in reply["counts"][0]["crossings"]] == [3]
    assert (tmp_path / "out/cars.csv").exists()
    assert [event["what"] for event in tools.events(one_of=["fox"])["events"]] == ["other", "fox"]
    assert tools.paths()[0].jpeg.startswith(b"\xff\xd8")
    with pytest.raises(vidwhen.VidwhenError, match="not in the library"):
        tools.events(str(secret.parent))
