"""The page from end to end, in a real browser."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.videos import BLUE, GREEN, RED, write_cards
from tests.web.driving import add_folder, cards, pixels_on_screen, press, reload, search, shoot

MARKUP = "<img src=x onerror=alert(1)>"


def colour_on_screen(page):
    return pixels_on_screen(page)[0]


def test_index_search_play_trim_label_and_export(own_page, tmp_path):
    page = own_page  # with the real encoder
    (folder := tmp_path / "footage").mkdir()
    write_cards(folder / f"{MARKUP}.mp4", 20, [(5, 10, RED)])
    (folder / f"{MARKUP}.srt").write_text("1\n0:00:12,0 --> 0:00:14,0\nlunch is ready &lt;b&gt;")
    (folder / "broken.mp4").write_bytes(b"noise")
    expect(page.locator("#verdict")).to_contain_text("Add some footage")
    shoot(page, "empty")
    add_folder(page, folder / "typo")
    expect(page.locator("#toasts")).to_contain_text("no such file or folder")
    add_folder(page, folder)
    expect(page.locator("#jobs progress")).to_be_visible()
    shoot(page, "indexing")
    page.set_input_files(
        "#files", write_cards(tmp_path / "old.avi", 90, [(62, 66, BLUE)], codec="mpeg4")
    )
    expect(page.locator("#holdings")).to_contain_text("2 videos · 1:50")
    expect(page.locator("#jobs")).to_contain_text("1 file could not be read")

    search(page, "a dog jumps into a lake")
    expect(page.locator("#verdict")).to_contain_text("Not here")
    expect(page.locator(".card .badge").first).to_contain_text("Guess")
    shoot(page, "not-here")
    search(page, "lunch is ready")
    expect(page.locator(".card q").first).to_have_text("lunch is ready <b>")
    shoot(page, "speech")

    search(page, "a plain red screen")
    expect(page.locator(".card").first).to_contain_text(f"0:05.0 – 0:10.0{MARKUP}.mp4")  # noqa: RUF001
    page.locator(".thumb").first.press("Enter")
    expect(page.locator("#clock")).to_have_text("0:09.90")  # it plays the moment, and stops
    assert colour_on_screen(page) == pytest.approx(RED, abs=25)
    expect(page.locator("#curve path")).to_have_attribute("d", re.compile("V"))
    press(page, "j", "j")
    expect(page.locator("#clock")).to_contain_text("-2")
    press(page, "l")
    page.wait_for_function("() => !video.paused")
    press(page, "k")
    assert page.evaluate("video.paused")

    box = page.locator("#timeline").bounding_box()

    def at(seconds):
        return box["x"] + box["width"] * seconds / 20, box["y"] + 20

    page.mouse.click(*at(6.05))
    press(page, "ArrowRight", "i")
    expect(page.locator("#start")).to_have_value("0:06.100")
    page.mouse.move(at(10)[0] + 5, at(10)[1])
    page.mouse.down()
    page.mouse.move(at(8.5)[0] + 5, at(8.5)[1], steps=4)
    page.mouse.up()
    expect(page.locator("#end")).to_have_value("0:08.500")
    page.locator("#player").focus()
    press(page, "ArrowLeft", "o", "s", "a")
    expect(page.locator("#label-count")).to_have_text("1")
    shoot(page, "player")

    search(page, "a plain blue screen")
    expect(page.locator(".card").first).to_contain_text("old.avi")
    page.locator(".thumb").first.click()
    expect(page.locator("#clock")).to_have_text("1:05.90")
    assert "preview" in page.evaluate("video.src")
    assert colour_on_screen(page) == pytest.approx(BLUE, abs=25)
    press(page, "ArrowRight")
    assert colour_on_screen(page) != pytest.approx(BLUE, abs=25)
    press(page, "a")
    page.get_by_label("Move up").last.click()
    page.click("#theme")
    shoot(page, "dark")

    reload(page)
    page.click("#tab-list")
    page.select_option("[name=format]", "otio")
    page.select_option("[name=editor]", "kdenlive")
    shoot(page, "export")
    with page.expect_download() as download:
        page.click("#do-export")
    (track,) = json.loads(Path(download.value.path()).read_text())["tracks"]["children"]
    ranges = [clip["source_range"] for clip in track["children"]]
    times = [(cut["start_time"], cut["duration"]) for cut in ranges]
    assert [(a["value"] / a["rate"], b["value"] / b["rate"]) for a, b in times] == [
        (62, 4),
        (6.1, 2.3),
    ]
    (media,) = track["children"][0]["media_references"].values()
    assert media["target_url"].startswith("file:")
    (label,) = page.client.get("/api/labels").json()
    assert (label["start"], label["end"], label["text"]) == (6.1, 8.4, "a plain red screen")

    page.route("**/api/search*", lambda route: route.abort())
    search(page, "anything")
    expect(page.locator("#verdict")).to_contain_text("not answering")
    shoot(page, "error")
    page.goto(str(page.client.base_url.join("/docs")))
    page.get_by_text("GET /api/search").click()
    shoot(page, "docs")


def test_training_from_the_page_and_two_hundred_results(page, server, tmp_path):
    (folder := tmp_path / "footage").mkdir()
    for number in range(70):
        events = [(4 * n, 4 * n + 2, (RED, GREEN, BLUE)[(n + number) % 3]) for n in range(4)]
        # They differ in length, so that they are not copies of each other.
        write_cards(folder / f"{number:02}.mp4", 15 + number // 3, events, rate=1)
    server.index(folder)
    client = server.client
    for video in server.get("videos", name=folder, top=6):
        client.post(
            "/api/labels", json={"id": video["id"], "start": 4, "end": 6, "text": "a flash"}
        )
    reload(page)
    search(page, "a flash")
    expect(cards(page).first).to_be_visible()
    assert cards(page).count() <= 30
    while (count := cards(page).count()) < 200:
        page.evaluate("document.querySelector('main').scrollTop = 1e6")
        expect(cards(page)).not_to_have_count(count)

    page.click("#tab-labels")
    page.click("#train")
    expect(page.locator("#models")).to_contain_text("BeforeAfter", timeout=180_000)
    page.get_by_role("button", name="Use", exact=True).click()
    expect(page.locator("#chips")).to_contain_text("Using model-1")
    expect(cards(page).first).to_be_visible()
    shoot(page, "trained")
    assert "<h1" in client.get("/api/models/model-1/report").text
