"""What happened, and counting."""

import csv
import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.web.driving import (
    assert_fits_a_phone,
    assert_plain_words,
    cards,
    download,
    drag,
    enter,
    eventually,
    give_verdicts,
    press,
    reload,
    search,
    shoot,
    video_row,
)

LINE = {"kind": "line", "name": "gate", "points": [[0.5, 0], [0.5, 1]]}


@pytest.fixture
def yard(server):
    server.index(folder := server.library.parent / "staged/yard")
    return folder


def rows_of(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def test_events_are_filtered_played_and_corrected(yard, page, server):
    page.locator("#folders .open", has_text="yard").press("Enter")  # with no sentence
    heading, names = page.locator("#events-heading"), page.locator("#event-tiles strong")
    expect(heading).to_have_text("4 events in yard")
    expect(names).to_have_text(["car", "car", "car", "person"])
    expect(page.locator("#event-tiles .tile").first).to_contain_text("22:15:02")
    expect(page.locator("#event-chart .lane div")).to_have_count(4)
    expect(page.locator("#empty-files")).to_contain_text("20260301_230000.mp4")
    page.get_by_role("button", name="person 1").press("Enter")
    expect(names).to_have_text(["person"])

    page.get_by_label("Play person").press("Enter")
    expect(page.locator("#player-name")).to_have_text("20260301_224000.mp4")
    enter(page, "#start", 4)  # halfway across
    expect(page.locator("#boxes div")).to_have_attribute("style", re.compile(r"inset: 4[45]"))
    shoot(page, "events")
    press(page, "Escape", "Escape", "Tab", "Enter")  # back on its tile, and on to Rename
    enter(page, "#answer", "postman <b>")
    expect(names).to_have_text(["car", "car", "car", "postman <b>"])
    page.get_by_label("Strike out the car at 22:15:14").click()
    expect(heading).to_have_text("3 events in yard")

    eventually(lambda: len(server.get("camera", folder=yard)["names"]), 2)
    reload(page)
    expect(heading).to_have_text("3 events in yard")
    rows = rows_of(download(page, page.locator("#download-events")))
    assert [row["what"] for row in rows] == ["car", "car", "postman <b>", "empty"]
    page.get_by_label("Take back the correction at 22:15:14").click()
    expect(heading).to_have_text("4 events in yard")
    assert_fits_a_phone(page)
    assert_plain_words(page)


def test_lines_and_zones_are_drawn_counted_corrected_and_kept(yard, page, server):
    def expect_counts(measure, *values):
        row = page.locator("#count-rows tr").filter(has_text=measure)
        expect(row.locator("td")).to_have_text(list(map(str, values)))

    page.click("#view-count")
    page.locator("#count-heading").get_by_role("button", name="Choose").click()
    page.locator("#folders .open", has_text="yard").click()
    enter(page, "[name=texts]", "car, person")
    expect_counts("In all", 3, 1)
    expect(page.locator("#paths polyline")).to_have_count(4)

    page.click("#draw-line")
    drag(page, "#board", (0.5, 0.35), (0.5, 0.9))  # below the first car
    expect_counts("line 1 → right", 1, 1)
    page.get_by_label("Point 1 of line 1").focus()
    press(page, *["Shift+ArrowUp"] * 5)
    expect_counts("line 1 → right", 2, 1)
    enter(page, "#shapes input", "gate")
    page.locator("#draw-zone").press("Enter")  # which the keyboard puts in the middle
    expect_counts("zone 1, entries", 2, 1)
    drag(page, "#board", (0.3, 0.7), (0.5, 0.1))  # a corner, across the opposite side
    expect(page.locator("#count-heading")).to_contain_text("crosses itself")
    page.get_by_label("Remove zone 1").click()

    page.select_option("[name=every]", "15m")
    page.get_by_title("See car: gate → right").click()
    bars = page.locator("#chart li")
    expect(bars).to_have_count(4)
    assert [bar.get_attribute("title") for bar in bars.all()] == [
        *("22:15: 2", "22:30: 0", "22:45: not recorded", "23:00: 0")
    ]
    page.get_by_label("Strike out the car at 22:15:04").click()
    expect_counts("gate → right", 1, 1)
    page.get_by_label("Rename the car at 22:15:16").click()
    enter(page, "#answer", "person")
    expect_counts("gate → right", 0, 2)
    shoot(page, "count")

    eventually(lambda: len(server.get("camera", folder=yard)["corrections"]), 2)
    reload(page)
    page.select_option("#count-form [name=table]", "crossings")
    expect_counts("gate → right", 0, 2)
    rows = rows_of(download(page, page.locator("#download-count")))
    assert sorted((row["text"], row["direction"]) for row in rows) == [
        *(("car", "left"), ("person", "right"), ("person", "right"))
    ]
    video_row(page, "20260301_221500.mp4").get_by_label("Count in").click()
    expect(page.locator("#count-heading")).to_contain_text("those of the folder yard")
    expect_counts("gate → right", 0, 1)
    page.get_by_title("See car: In all").click()
    page.get_by_label("Count the car at 22:15:02 again").click()
    expect_counts("gate → right", 1, 1)

    # A line that cannot be saved stays, and says so, until it is given up.
    page.route("**/api/camera?*", lambda route: route.abort())
    page.locator("#draw-line").press("Enter")
    expect(page.locator("#unsaved")).to_contain_text("The line “line 1” was not saved")
    expect_counts("line 1 → right", 1, 1)
    assert_fits_a_phone(page)
    page.get_by_role("button", name="Discard").click()
    expect(page.locator("#shapes li")).to_have_count(1)


def test_a_slow_request_shows_its_progress_and_can_be_stopped(page):
    headway = {"step": "Following what moves", "share": 0.25, "seconds_left": 90}
    page.route("**/api/events", lambda route: None)
    page.route("**/api/progress/*", lambda route: route.fulfill(json=headway))
    page.locator("#folders .open").first.click()
    expect(page.locator("#working")).to_contain_text("Following what moves, 1:30 left")
    page.click("#stop-working")
    expect(page.locator("#events-heading")).to_contain_text("Stopped")
    expect(page.locator("#working")).to_be_hidden()


def test_a_result_shows_its_box(page, server):
    give_verdicts(page, box=[0.25, 0.25, 0.75, 0.75])
    video_row(page, "Café.mp4").get_by_label("Search only").click()
    search(page, "a car")
    address = cards(page).first.locator("img").get_attribute("src")
    boxed, plain = (
        np.asarray(Image.open(io.BytesIO(server.client.get(url).content)), int)
        for url in (address, address.partition("&box")[0])
    )
    rows, columns = np.nonzero(np.abs(boxed - plain).max(axis=-1) > 60)
    sides = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / (
        plain.shape[1::-1] * 2
    )
    assert sides == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=0.03)


def test_a_camera_keeps_each_change_apart_and_names_damage(yard, server):
    video = server.video("20260301_224000.mp4")["id"]
    for key in "ab":  # as from two tabs
        server.send("PATCH", "camera", {"shapes": {key: LINE | {"name": key}}}, folder=yard)
    changed = server.send("PATCH", "camera", {"shapes": {"a": None}}, video=video)
    assert (list(changed["shapes"]), changed["inherited_from"]) == (["b"], None)
    assert list(server.get("camera", folder=yard)["shapes"]) == ["a", "b"]
    assert server.get("camera", folder=server.footage)["shapes"] == {}

    def refusal(change):
        return server.client.patch("/api/camera", params={"video": video}, json=change).json()

    assert "at most 50" in refusal({"shapes": {str(n): LINE for n in range(50)}})["error"]
    assert "points" in refusal({"shapes": {"c": LINE | {"points": [[0, 0], [2, 0]]}}})["error"]
    file = server.library / "cameras.json"
    for damaged in (file.read_text()[:-9], "[]", '{"vidwhen_cameras": 1}'):
        file.write_text(damaged)
        assert "cameras.json: the lines" in refusal({"texts": ["car"]})["error"]
        assert file.read_text() == damaged
