"""Every match, regions, close looks and the transcript, on the page."""

import csv
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.videos import RED, write_cards
from tests.web.driving import (
    cards,
    download,
    drag,
    enter,
    eventually,
    export,
    give_verdicts,
    mark,
    open_video,
    press,
    search,
    shoot,
)


def test_a_listing_is_the_command_lines_on_screen_in_its_download_and_in_a_list(
    page, server, cli, tiny, tmp_path
):
    (folder := tmp_path / "yard").mkdir()
    for number, name in enumerate(("20260301_221500", "20260301_231500", "20260301_120000", "a")):
        write_cards(folder / f"{name}.mp4", 12 + number, [(3, 6, RED)], rate=5)
    server.index(folder)
    flags = ("--folder", folder, "--since", "10 pm", "--min-score", 0.00001, "--json")
    table = ("--library", server.library, "--export", tmp_path / "every.csv")
    answer = cli("search", "red", "--all", *flags, *table).json
    every = [(Path(m["video"]).name, m["start"], m["end"]) for m in answer["moments"]]
    assert len({name for name, *_ in every}) == 2
    assert min(moment["score"] for moment in answer["moments"]) < 0.5

    give_verdicts(page)
    page.click("#show-filters")
    page.select_option("[name=folder]", str(folder))
    page.fill("[name=since]", "10 pm")
    page.fill("[name=min_score]", "0.001")
    page.check("[name=all]")
    search(page, "red")
    verdict = page.locator("#verdict")
    expect(verdict.locator("h2")).to_have_text(f"{answer['matches']} matches for “red”")
    expect(verdict).to_contain_text("1 video with no known date was left out")
    expect(cards(page).locator(".badge")).to_contain_text(["Match"] * len(every))
    expect(cards(page).first).to_contain_text(re.compile(r"2026-03-01 22:15:\d\d, by its name"))
    expected, button = (tmp_path / "every.csv").read_bytes(), verdict.get_by_role("button")
    assert download(page, button.first).read_bytes() == expected
    button.last.click()
    eventually(server.lists, {"Selects": every})
    assert export(page, "csv").read_bytes() == expected
    shoot(page, "every-match")

    # A trim reaches the card, the total, the timeline and the download, and is no new moment.
    total, (_, start, end) = verdict.locator("p").first.inner_text(), every[0]
    cards(page).first.locator(".thumb").click()
    expect(page.locator("#player")).to_be_focused()
    span = page.locator("#spans div").first.get_attribute("style")
    mark(page, start, end - 0.2)
    expect(verdict.locator("p").first).not_to_have_text(total)
    expect(page.locator("#spans div").first).not_to_have_attribute("style", span)
    row = next(csv.DictReader(download(page, button.first).read_text("utf-8-sig").splitlines()))
    assert float(row["end"]) == pytest.approx(end - 0.2)
    button.last.click()
    expect(page.locator("#toasts")).to_contain_text("The list has those already")
    assert server.lists() == {"Selects": every}

    page.uncheck("[name=all]")
    expect(verdict.locator("h2")).to_have_text(f"{answer['matches']} matches for “red”")


def test_guesses_are_exported_only_when_they_are_asked_for(page, server):
    moment = {"id": server.video("red.mp4")["id"], "start": 1, "end": 2, "score": 0.3}
    moments = [moment, moment | {"start": 0, "min_score": 0.2}]
    order = {"format": "csv", "moments": moments[:1]}
    assert "None of these" in server.client.post("/api/export", json=order).json()["error"]
    key = server.send("POST", "lists", {"name": "Both"})["key"]
    server.send("POST", f"lists/{key}/entries", {"moments": moments})

    def results():
        rows = csv.DictReader(export(page, "csv").read_text("utf-8-sig").splitlines())
        return [row["result"] for row in rows]

    assert results() == ["match"]
    expect(page.locator("#listed li").first).to_contain_text("guess")
    expect(page.locator("#export-notes")).to_have_text("1 guess was left out.")
    page.get_by_label("Include the guess").check()
    assert results() == ["guess", "match"]


def test_more_means_that_matches_were_left_off(server):
    asked = {"text": "red", "top": 1, "quick": True}
    many, none = (server.get("search", **asked, min_score=least) for least in (0.001, 1))
    assert [(a["more"], a["next_offset"]) for a in (many, none)] == [(True, 1), (False, 1)]
    assert server.get("search", **asked | {"top": 1000})["next_offset"] is None


def test_a_region_is_of_the_picture_and_of_its_camera(page, server):
    regions, chips = [], page.locator("#chips button")
    page.on("request", lambda sent: "region=" in sent.url and regions.append(sent.url))
    search(page, "red")
    expect(cards(page).first).to_be_visible()

    def draw():
        open_video(page, "red.mp4")
        page.click("#draw-region")
        drag(page, "#region-canvas", (0.75, 0.6), (0.25, -0.1))
        expect(page.locator("#verdict")).to_contain_text("“red” in the region 0.25,0,0.5,0.6")

    draw()
    box = page.locator("#region-canvas").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(4 / 3, abs=0.01)
    assert set(cards(page).locator("strong").all_inner_texts()) == {"red.mp4"}
    expect(page.locator("#region-box")).to_be_visible()
    shoot(page, "region")
    open_video(page, "Café.mp4")
    expect(page.locator("#region-box")).to_be_hidden()
    page.click("#only-here")
    expect(chips).to_have_text([re.compile("Only in Café.mp4")])
    draw()
    chips.first.click()
    expect(chips).to_have_count(0)
    expect(page.locator("#region-box")).to_be_hidden()
    page.click("#show-filters")
    page.select_option("[name=folder]", str(server.footage / "cards"))
    page.click("#draw-region")
    drag(page, "#region-canvas", (0.75, 0.6), (0.25, -0.1))
    expect(page.locator("#question")).to_contain_text("Search this region in all of cards?")
    page.click("#disagree")
    expect(chips.first).to_contain_text("Only in red.mp4")
    assert regions and all(server.video("red.mp4")["id"] in url for url in regions)


def test_rough_results_are_shown_at_once_and_then_replaced(page, server):
    answer, held = server.get("search", text="red", top=1), []

    def reply(route, **changes):
        moments = [answer["moments"][0] | {"found": True, "verdict": "match"} | changes]
        route.fulfill(body=json.dumps(answer | {"moments": moments, "next_offset": None}))

    def answer_if_quick(route):
        if "quick" in route.request.url:
            reply(route, start=0, end=8, rough=True)
        else:
            held.append(route)

    page.route("**/api/search?*", answer_if_quick)
    with page.expect_request(lambda sent: "search?" in sent.url and "quick" not in sent.url):
        search(page, "red")
    expect(cards(page).locator(".time")).to_have_text("0:00.0 – 0:08.0")  # noqa: RUF001
    expect(page.locator("#verdict")).to_contain_text("Looking closely")
    reply(*held, start=2, end=3.5, rough=False)
    expect(cards(page).locator(".time")).to_have_text("0:02.0 – 0:03.5")  # noqa: RUF001
    expect(page.locator("#verdict")).not_to_contain_text("Looking closely")


def test_verifying_confirms_and_demotes_what_is_on_show(page, server):
    answer = server.get("search", text="red", top=2, quick=True)
    answer |= {"calibrated": True, "more": False, "next_offset": None}

    def reply(route):
        verified = "verify" in route.request.url
        moments = [
            moment
            | {"score": score, "found": score > 0.5, "verified": verified, "rough": False}
            | {"verdict": "match" if score > 0.5 else "guess"}
            for moment, score in zip(
                answer["moments"], (0.2 if verified else 0.9, 0.8), strict=True
            )
        ]
        route.fulfill(json=answer | {"moments": moments})

    page.route("**/api/search?*", reply)
    search(page, "red")
    expect(page.locator("#verdict h2")).to_have_text("2 matches for “red”")
    page.check("#verify")
    expect(cards(page).locator(".check-state")).to_have_text(["confirmed", "demoted"])
    expect(cards(page).locator(".badge")).to_have_text(["Match 80%", "Guess 20%"])
    expect(page.locator("#verdict")).to_have_text("1 match for “red”")


def test_words_mark_a_moment_of_their_own_where_their_times_are_known(page, server, tmp_path):
    write_cards(tmp_path / "talk.mp4", 12, [(5, 7, RED)])
    (tmp_path / "talk.vtt").write_text(
        "WEBVTT\n\n00:01.000 --> 00:04.000\n"
        "<v Ana>one <00:01.200>two <00:02.900>six <00:03.100>ten <00:03.600>now\n\n"
        "00:06.000 --> 00:07.100\n&lt;img&gt; with no times\n"
    )
    (tmp_path / "talk.de.srt").write_text("1\n0:00:01,0 --> 0:00:04,0\neins zwei")
    server.index(tmp_path)
    open_video(page, "talk.mp4")
    mark(page, 0.5, 8)
    press(page, "a")
    page.click("#listed .open")
    expect(page.locator("#entry-note")).to_contain_text("Trimming changes")
    lines, options = page.locator("#transcript li"), page.locator("#subtitle-track option")
    expect(options).to_have_count(2)
    german, other = sorted(options.all_inner_texts(), key=lambda name: "de" not in name)
    page.select_option("#subtitle-track", german)
    expect(lines.locator("p")).to_have_text(["eins zwei"])
    page.select_option("#subtitle-track", other)
    expect(lines.locator("p")).to_have_text(["Ana: one two six ten now", "<img> with no times"])

    def select(first, last, expected):
        for box, share, button in ((first, 0.4, page.mouse.down), (last, 0.6, page.mouse.up)):
            page.mouse.move(box["x"] + share * box["width"], box["y"] + 8, steps=2)
            button()
        for field, value in zip(("#start", "#end", "#label-text"), expected, strict=True):
            expect(page.locator(field)).to_have_value(value)

    two, ten = (lines.first.locator("span").nth(n).bounding_box() for n in (1, 3))
    select(two, ten, ("0:01.200", "0:03.600", "two six ten"))
    expect(lines.first).to_have_attribute("aria-current", "true")
    shoot(page, "transcript")
    page.click("#collect")
    eventually(server.lists, {"Selects": [("talk.mp4", 0.5, 8), ("talk.mp4", 1.2, 3.6)]})
    expect(page.locator("#listed li").last).to_contain_text("two six ten")

    page.click("#only-here")
    page.click("#show-filters")
    enter(page, "[name=region]", "0,0,0.5,0.5")
    search(page, "with no times")  # what is said is in no region, and is still found
    expect(page.locator("#verdict h2")).to_contain_text("in the region 0,0,0.5,0.5")
    cards(page).filter(has_text="with no times").first.locator(".thumb").click()
    page.select_option("#subtitle-track", other)
    expect(lines).to_have_count(2)
    whole = lines.last.locator("span").bounding_box()
    select(whole, whole, ("0:06.000", "0:07.100", "<img> with no times"))
    lines.first.get_by_role("button").click()
    expect(page.locator("#start")).to_have_value("0:01.000")
    open_video(page, "red.mp4")
    expect(page.locator("#transcript")).to_be_hidden()
