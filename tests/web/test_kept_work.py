"""Labels and lists hold what people meant."""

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


def test_saving_adds_a_label_and_only_correcting_changes_one(page, server):
    (number,) = add_labels(server, "red.mp4", (4, 12, "a read screen"))
    page.click("#tab-labels")
    page.click("#saved .open")
    expect(page.locator("#label-note")).to_contain_text("a read screen")
    page.fill("#label-text", "a red screen")
    page.click("#correct-label")
    eventually(server.labels, [(number, 4, 12, "a red screen")])
    expect(page.locator("#saved")).to_contain_text("a red screen")
    mark(page, 6, 8)
    page.click("#correct-label")
    expect(page.get_by_role("button", name="Undo")).to_have_count(2)
    assert server.labels() == [(number, 6, 8, "a red screen")]
    shoot(page, "correcting")
    undo(page)
    eventually(server.labels, [(number, 4, 12, "a red screen")])

    def spans():
        return [label[1:3] for label in server.labels()]

    for span in ((20, 30), (5, 12)):  # another stretch, and then most of the first label
        mark(page, *span)
        press(page, "s", "s")
    expect(page.locator("#label-count")).to_have_text("3")
    expect(page.locator("#toasts")).to_contain_text("saved already")
    assert spans() == [(4, 12), (20, 30), (5, 12)]
    undo(page)
    eventually(spans, [(4, 12), (20, 30)])


def test_a_change_that_fails_stays_in_view_until_it_is_saved(page, server):
    open_video(page, "red.mp4")
    mark(page, 10, 20)
    press(page, "a")
    open_entry(page, 0, "0:10.000")
    page.route("**/entries/*", lambda route: route.abort())
    page.route("**/api/labels", lambda route: route.fulfill(status=503, json={"error": "Full."}))
    mark(page, 11, 19)  # two trims, of which the second overtakes the first
    enter(page, "#label-text", "red")
    rows = page.locator("#unsaved li")
    expect(rows).to_contain_text(["The trim was not saved. vidwhen is not", "“red” was not saved"])
    expect(rows).to_have_count(2)
    rows.last.get_by_role("button", name="Try again").click()
    expect(rows.last.get_by_role("button", name="Try again")).to_be_enabled()
    assert (server.lists(), server.labels()) == ({"Selects": [("red.mp4", 10, 20)]}, [])
    shoot(page, "unsaved")

    page.unroute_all()
    for left in (1, 0):
        rows.first.get_by_role("button", name="Try again").click()
        expect(rows).to_have_count(left)
    assert server.lists() == {"Selects": [("red.mp4", 11, 19)]}
    assert [label[1:] for label in server.labels()] == [(11, 19, "red")]
    page.click("#undo-trim")
    eventually(server.lists, {"Selects": [("red.mp4", 10, 20)]})
    enter(page, "#start", ".5")
    expect(page.locator("#start")).to_have_value("0:00.500")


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
    old = {"id": server.video("red.mp4")["id"], "start": 1, "end": 3}
    key = server.send("POST", "lists", {"name": "Selects"})["key"]
    server.send("POST", f"lists/{key}/entries", {"moments": [old]})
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
    expect(page.locator("#unsaved")).to_contain_text("already a list called")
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
    assert '"name": "Días <b>"' in export(page, "otio").read_text("utf-8").replace("\\u00ed", "í")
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
    additions = []
    page.on("request", lambda sent: sent.url.endswith("/entries") and additions.append(1))
    page.dblclick("#collect")
    press(page, "Space")
    expect(page.locator("#play")).to_have_text("Pause")
    page.keyboard.down("a")
    page.keyboard.down("a")  # as when it is held
    page.keyboard.up("a")
    assert export(page, "csv").read_text().count("red.mp4") == 1
    assert (len(server.labels()), len(trainings), len(additions)) == (2, 1, 2)

    page.click("#tab-library")
    video_row(page, "red.mp4").get_by_label("Search only").focus()
    press(page, "Space")  # the keyboard's own choice of button is still pressed
    expect(page.locator("#chips")).to_contain_text("Only in red.mp4")
