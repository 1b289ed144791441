"""Labels and lists hold what people meant."""

import json

from playwright.sync_api import expect

from tests.videos import GREEN, write_cards
from tests.web.driving import (
    agree,
    enter,
    eventually,
    export,
    mark,
    open_video,
    press,
    shoot,
    video_row,
)


def add_labels(server, name, *spans):
    video = {"id": server.video(name)["id"]}
    bodies = (video | {"start": start, "end": end, "text": text} for start, end, text in spans)
    return [server.send("POST", "labels", body)["number"] for body in bodies]


def open_entry(page, place, start):
    page.click("#tab-list")
    page.locator("#listed .open").nth(place).click()
    expect(page.locator("#entry-note")).to_contain_text("Trimming changes")
    expect(page.locator("#start")).to_have_value(start)


def undo(page):
    page.get_by_role("button", name="Undo").last.click()


def test_a_label_is_corrected_in_place(page, server):
    (number,) = add_labels(server, "red.mp4", (4, 12, "a read screen"))
    page.click("#tab-labels")
    page.click("#saved .open")
    expect(page.locator("#save-label")).to_have_text("Correct the label")
    enter(page, "#label-text", "a red screen")
    eventually(server.labels, [(number, 4, 12, "a red screen")])
    mark(page, 6, 8)
    press(page, "s")
    expect(page.locator("#saved")).to_contain_text("0:06.0")
    assert server.labels() == [(number, 6, 8, "a red screen")]
    expect(page.get_by_role("button", name="Undo")).to_have_count(2)
    shoot(page, "correcting")
    undo(page)
    eventually(server.labels, [(number, 4, 12, "a red screen")])

    # A new one is corrected too, until another stretch is marked.
    mark(page, 20, 30)
    page.click("#save-new-label")
    expect(page.locator("#label-count")).to_have_text("2")
    mark(page, 21, 23)
    press(page, "s")
    mark(page, 40, 42)
    press(page, "s")
    eventually(lambda: [label[1:3] for label in server.labels()], [(4, 12), (21, 23), (40, 42)])


def test_an_entry_follows_a_trim_and_outlasts_another_stretch(page, server):
    open_video(page, "red.mp4")
    mark(page, 10, 20)
    press(page, "a")
    open_entry(page, 0, "0:10.000")
    mark(page, 11, 19)
    eventually(server.lists, {"Selects": [("red.mp4", 11, 19)]})
    mark(page, 2, 5)  # on the way, the points take in the entry
    expect(page.locator("#entry-note")).to_contain_text("another stretch")
    press(page, "a")
    eventually(server.lists, {"Selects": [("red.mp4", 11, 19), ("red.mp4", 2, 5)]})

    open_entry(page, 1, "0:02.000")
    mark(page, 4, 8)  # it overlaps, and Add still adds
    press(page, "a")
    spans = [("red.mp4", 11, 19), ("red.mp4", 2, 5), ("red.mp4", 4, 8)]
    eventually(server.lists, {"Selects": spans})


def test_named_lists_are_shared_by_tabs_and_commands(page, server, visit, cli, tmp_path):
    old = {"id": server.video("red.mp4")["id"], "name": "red.mp4", "start": 1, "end": 3}
    page.evaluate("(old) => localStorage['vidwhen-list-1'] = old", json.dumps([old]))
    page.reload()  # release 0.1 kept its list in the browser
    open_entry(page, 0, "0:01.000")

    other = visit(server.address)
    open_video(other, "Café.mp4")
    mark(other, 12, 16)
    press(other, "a")
    expect(other.locator("#list-count")).to_have_text("2")
    page.bring_to_front()
    expect(page.locator("#list-count")).to_have_text("2")
    mark(page, 1.5, 3)
    eventually(server.lists, {"Selects": [("red.mp4", 1.5, 3), ("Café.mp4", 12, 16)]})
    other.close()

    page.click("#rename-list")
    enter(page, "#answer", "Días <b>")
    page.click("#new-list")
    enter(page, "#answer", "días <B>")
    expect(page.locator("#toasts")).to_contain_text("already a list called")
    page.click("#new-list")
    enter(page, "#answer", "Spare")
    expect(page.locator("#list-empty")).to_be_visible()
    page.click("#collect")
    expect(page.locator("#list-name option")).to_have_text(["Días <b> (2)", "Spare (1)"])
    shoot(page, "lists")
    page.click("#delete-list")
    agree(page, "It holds 1 moment")
    expect(page.locator("#list-count")).to_have_text("2")

    library = ("--library", server.library)
    assert cli("lists", *library, "--json").json == {"lists": [{"name": "Días <b>", "count": 2}]}
    assert cli("lists", "días <b>", *library, "--export", tmp_path / "cut.edl").status == 0
    assert (tmp_path / "cut.edl").read_bytes() == export(page, "edl").read_bytes()
    cli("lists", "Spare", *library).assert_refused('no list called "Spare"', "Días <b>")


def test_what_was_made_of_a_video_outlasts_it(page, server, tmp_path):
    server.index(video := write_cards(tmp_path / "gone.mp4", 4, [(1, 2, GREEN)]))
    add_labels(server, "gone.mp4", (1, 2, "green"))
    labels = server.labels()
    for name in ("gone.mp4", "Café.mp4"):
        open_video(page, name)
        press(page, "a")
    expect(page.locator("#list-count")).to_have_text("2")
    video.unlink()
    server.send("POST", "prune", {})

    expect(page.locator("#listed li").first).to_contain_text("missing")
    assert export(page, "otio").read_text().count('"Clip.') == 1
    expect(page.locator("#toasts")).to_contain_text("Exported 1 of 2 moments")
    expect(page.locator("#export-notes")).to_contain_text("gone.mp4: is missing")
    shoot(page, "gone")
    page.get_by_label("Remove from the list").last.click()
    page.click("#do-export")
    expect(page.locator("#toasts .bad")).to_contain_text("gone.mp4 cannot be found")
    page.click("#clear-list")
    expect(page.locator("#toasts")).to_contain_text("emptied")
    undo(page)
    eventually(server.lists, {"Selects": [("gone.mp4", 0, 4)]})

    page.click("#tab-labels")
    page.get_by_label("Delete this label").click()
    expect(page.locator("#toasts")).to_contain_text("The label was deleted")
    assert server.labels() == []
    undo(page)
    eventually(server.labels, labels)


def test_one_gesture_does_one_thing(page, server):
    def slow_double_click(control, done):
        """Slow enough for the page to have put something else under the pointer."""
        control.hover()
        page.mouse.down()
        page.mouse.up()
        done()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    add_labels(server, "red.mp4", (1, 2, "one"), (3, 4, "two"), (5, 6, "three"))
    page.click("#tab-labels")
    expect(page.locator("#label-count")).to_have_text("3")
    slow_double_click(
        page.get_by_label("Delete this label").first,
        lambda: expect(page.locator("#label-count")).to_have_text("2"),
    )
    trainings = []
    page.route("**/api/train", lambda route: (trainings.append(1), route.fulfill(status=202)))
    slow_double_click(page.locator("#train"), lambda: page.wait_for_timeout(100))

    open_video(page, "red.mp4")
    page.dblclick("#collect")
    press(page, "Space")
    expect(page.locator("#play")).to_have_text("Pause")
    page.keyboard.down("a")
    page.keyboard.down("a")  # as when it is held
    page.keyboard.up("a")
    assert export(page, "csv").read_text().count("red.mp4") == 2
    assert (len(server.labels()), len(trainings)) == (2, 1)

    page.click("#tab-library")
    video_row(page, "red.mp4").get_by_label("Search only").focus()
    press(page, "Space")  # the keyboard's own choice of button is still pressed
    expect(page.locator("#chips")).to_contain_text("Only in red.mp4")
