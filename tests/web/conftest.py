"""Browser tests share one server and its library, which has the tiny encoder.

They run in Chromium. VIDWHEN_BROWSER names another program, which may be Firefox.
"""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.videos import BLUE, RED, write_cards
from tests.web import driving
from tests.web.footage import KINDS, write_numbered

CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def serving(tmp_path):
    """A server of the test's own. Yields a client for it."""

    @contextmanager
    def serve(*flags):
        server = driving.Server(tmp_path / "library", *flags)
        try:
            yield server.client
        finally:
            server.stop()

    return serve


@pytest.fixture
def finished():
    return driving.finished


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, tiny_checkpoint, prepared_encoders):
    """It holds `footage`: the numbered videos in `frames`, and red.mp4 and Café.mp4 in `cards`."""
    root = tmp_path_factory.mktemp("shared")
    for folder in ("home", "footage/frames", "footage/cards"):
        (root / folder).mkdir(parents=True)
    (root / "home/encoders").symlink_to(prepared_encoders, target_is_directory=True)
    for name, making in KINDS.items():
        write_numbered(root / "footage/frames" / name, *making)
    write_cards(root / "footage/cards/red.mp4", 60, [(5, 10, RED)])
    write_cards(root / "footage/cards/Café.mp4", 20, [(12, 16, BLUE)])
    settings = {"VIDWHEN_HOME": root / "home", "VIDWHEN_ENCODER": tiny_checkpoint}
    settings["VIDWHEN_TOKEN"] = "the-same-after-a-restart"
    server = driving.Server(
        root / "library", variables=os.environ | settings, module="tests.web.staged"
    )
    try:
        server.footage = root / "footage"
        assert server.index(server.footage)["failed"] == []
        server.send("DELETE", f"jobs/{server.get('jobs')[0]['number']}")
        yield server
    finally:
        server.stop()


@pytest.fixture
def server(shared_server):
    """The shared one, which is put back as it was afterwards."""
    yield (server := shared_server)
    for job in server.get("jobs"):
        server.send("DELETE", f"jobs/{job['number']}")
    for named in server.get("lists")["lists"]:
        server.send("DELETE", f"lists/{named['key']}")
    (server.library / "cameras.json").unlink(missing_ok=True)
    for label in server.get("labels"):
        server.send("DELETE", f"labels/{label['number']}")
    server.send("PUT", "model", {"name": None})
    shutil.rmtree(server.library / "models", ignore_errors=True)
    for video in server.get("videos", name=server.library / "uploads"):
        server.send("DELETE", f"videos/{video['id']}")
    for part in ("folders", "unread", "unreadable"):
        for held in server.get("holdings")[part]:
            if not held.get("depth") and held["path"] != str(server.footage):
                server.send("DELETE", "holdings", path=held["path"])


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test could start an event loop."""
    names = filter(None, (os.environ.get("VIDWHEN_BROWSER"), *CHROMIUMS))
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH, or a browser in VIDWHEN_BROWSER")
    with sync_playwright() as playwright:
        if "firefox" in os.path.basename(program).lower():
            yield playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a tab. An uncaught error, an alert or a request to another site fails the test."""
    context, faults = browser.new_context(viewport={"width": 1360, "height": 860}), []
    context.set_default_timeout(60_000)

    def open_tab(address):
        page, home = context.new_page(), address.partition("/?")[0]
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda note: "Security Policy" in note.text and faults.append(note.text))
        page.on("request", lambda asked: home in asked.url or faults.append(asked.url))
        page.goto(address)
        return page

    yield open_tab
    for page in context.pages:
        page.unroute_all(behavior="ignoreErrors")
    context.close()
    assert [fault for fault in faults if not str(fault).startswith("data:")] == []


@pytest.fixture
def page(server, visit):
    return visit(server.address)


@pytest.fixture
def own_page(serving, visit):
    """With a server and an empty library of its own. `client` speaks to that server."""
    with serving() as client:
        page = visit(client.address)
        page.client = client
        yield page
        page.close()
