"""A real server, and doing in a browser what people do."""

import base64
import os
import re
import subprocess
import sys
import tempfile
import time
from operator import itemgetter
from pathlib import Path

import httpx
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


class Server:
    """The real command, on loopback. `client` speaks to it."""

    def __init__(self, library, *flags, variables=None, module="vidwhen"):
        self.library, self._flags, self._variables, self._module = library, flags, variables, module
        self.start(0)

    def start(self, port=None):
        port = self.client.base_url.port if port is None else port
        command = [sys.executable, "-m", self._module, "serve", "--library", self.library]
        self._process = subprocess.Popen(
            [*command, "--port", str(port), *self._flags],
            stdout=subprocess.PIPE,
            env=self._variables,
            cwd=Path(__file__).parents[2],
        )
        self.address = self._process.stdout.readline().decode().strip()
        home, _, self.token = self.address.partition("?token=")
        bearer = {"Authorization": f"Bearer {self.token}"}
        self.client = httpx.Client(base_url=home, headers=bearer, trust_env=False, timeout=120)
        self.client.address = self.address

    def stop(self):
        self.client.close()
        with self._process:
            self._process.terminate()

    def get(self, path, /, **values):
        return self.client.get(f"/api/{path}", params=values).raise_for_status().json()

    def send(self, method, path, /, body=None, **values):
        response = self.client.request(method, f"/api/{path}", json=body, params=values)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def index(self, *paths):
        order = {"paths": list(map(str, paths))}
        return finished(self.client, self.client.post("/api/index", json=order))["result"]

    def video(self, name):
        (video,) = [video for video in self.get("videos", top=500) if video["name"] == name]
        return video

    def lists(self):
        """Each entry's file and times, by the list's name."""
        whole = (self.get(f"lists/{named['key']}") for named in self.get("lists")["lists"])
        return {
            named["name"]: [(e["name"], e["start"], e["end"]) for e in named["entries"]]
            for named in whole
        }

    def labels(self):
        fields = itemgetter("number", "start", "end", "text")
        return list(map(fields, self.get("labels")))


def finished(client, response):
    assert response.status_code == 202, response.text
    for _ in range(3000):
        jobs = {job["number"]: job for job in client.get("/api/jobs").json()}
        if (job := jobs[response.json()["number"]])["state"] not in ("waiting", "running"):
            return job
        time.sleep(0.1)
    raise TimeoutError


def eventually(read, expected):
    """For what the page saves in the background."""
    for _ in range(600):
        if (found := read()) == expected:
            break
        time.sleep(0.1)
    assert found == expected


def reload(page):
    """The server can hold a change before the page knows, and then it asks before leaving."""
    page.evaluate("async () => (await import('/static/saving.js')).settled()")
    page.reload()


def shoot(page, name):
    """Set VIDWHEN_SCREENSHOTS to a folder to keep a picture of each state."""
    if folder := os.environ.get("VIDWHEN_SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=Path(folder, f"{name}.png"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def enter(page, selector, text):
    page.fill(selector, str(text))
    page.keyboard.press("Enter")


def search(page, text):
    enter(page, "#sentence", text)


def add_folder(page, folder):
    enter(page, "#folder", folder)


def give_verdicts(page, **changes):
    """The tiny encoder's scores mean nothing, so the page would otherwise only rank."""

    def answer(route):
        found = route.fetch().json()
        moments = [moment | changes for moment in found["moments"]]
        route.fulfill(json=found | {"calibrated": True, "near_misses": 0, "moments": moments})

    page.route("**/api/search?*", answer)


def cards(page):
    return page.locator(".card:not(.waiting)")


def video_row(page, name):
    return page.locator("#videos li").filter(has=page.get_by_text(name, exact=True))


def open_video(page, name):
    page.click("#tab-library")
    video_row(page, name).locator(".open").click()
    expect(page.locator("#player-name")).to_have_text(name)
    expect(page.locator("#player")).to_be_focused()


def mark(page, start, end):
    enter(page, "#start", start)
    enter(page, "#end", end)
    page.locator("#player").focus()


def agree(page, words):
    expect(page.locator("#question")).to_contain_text(words)
    page.click("#agree")


def export(page, form):
    """The downloaded file."""
    page.click("#tab-list")
    page.select_option("[name=format]", form)
    return download(page, page.locator("#do-export"))


def download(page, button):
    if page.context.browser.browser_type.name == "firefox":
        return _downloaded_blob(page, button)
    with page.expect_download() as downloading:
        button.click()
    return Path(downloading.value.path())


def _downloaded_blob(page, button):
    """Playwright hears of no download in a stock Firefox."""
    page.evaluate(
        """() => { window.exported = new Promise((resolve) => {
        URL.createObjectURL = (blob) => (resolve(blob), "data:,");
        }); }"""
    )
    button.click()
    content = page.evaluate("async () => (await (await exported).bytes()).toBase64()")
    (path := Path(tempfile.mkdtemp(), "export")).write_bytes(base64.b64decode(content))
    return path


def pixels_on_screen(page, count=1):
    """The picture at rest, as a row of that many colours."""
    expect(page.locator("#play")).to_have_text("Play")
    expect(page.locator("#screen")).to_have_attribute("aria-busy", "false")
    return page.evaluate(
        """async (count) => {
        for (const _ of "ab") await new Promise(requestAnimationFrame);
        const pen = new OffscreenCanvas(count, 1).getContext("2d");
        pen.imageSmoothingEnabled = false;
        pen.drawImage(document.getElementById("video"), 0, 0, count, 1);
        const colour = (_, x) => [...pen.getImageData(x, 0, 1, 1).data].slice(0, 3);
        return Array.from({length: count}, colour);
        }""",
        count,
    )


def drag(page, selector, start, end):
    """Between two points of an element, in fractions of it."""
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    for (x, y), button in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
        button()


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    for part in ("html", "main"):
        assert page.evaluate("(part) => document.querySelector(part).scrollWidth", part) <= 360


def assert_plain_words(page):
    shown = page.evaluate("() => document.body.innerText")
    assert not re.findall(r"\s--[a-z]+|`|IoU|embedding|encoder|epoch|backbone", shown)
