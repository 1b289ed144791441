"""Every match, regions, close looks and the transcript, on the page."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.videos import RED, write_cards
from tests.web.driving import cards, eventually, open_video, search, shoot


def test_every_match_is_counted_and_goes_to_the_list_at_once(page, server):
    folder = server.footage / "frames"
    answer = server.get("search", text="red", all=True, min_score=0.01, folder=folder)
    every = [(own["name"], own["start"], own["end"]) for own in answer["moments"]]
    assert len(every) > 2
    assert answer["total_seconds"] == pytest.approx(sum(end - start for _, start, end in every))

    page.click("#show-filters")
    page.select_option("[name=folder]", str(folder))
    page.fill("[name=min_score]", "1")
    page.check("[name=all]")
    search(page, "red")
    expect(page.locator("#verdict h2")).to_have_text(f"{len(every)} matches for “red”")
    expect(page.locator("#chips")).to_contain_text("Match from 1%")
    page.get_by_role("button", name="Add all to the list").click()
    eventually(server.lists, {"Selects": every})
    shoot(page, "every-match")


def test_a_region_is_drawn_on_the_picture_and_not_on_the_bars_beside_it(page):
    search(page, "red")
    expect(cards(page).first).to_be_visible()
    open_video(page, "red.mp4")
    page.click("#draw-region")
    box = page.locator("#region-canvas").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(4 / 3, abs=0.01)
    page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + 0.6 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.25 * box["width"], box["y"] - 20)
    with page.expect_response("**/api/search?*region*") as asked:
        page.mouse.up()
    assert parse_qs(urlsplit(asked.value.url).query)["region"] == ["0.25,0,0.5,0.6"]
    assert {own["name"] for own in asked.value.json()["moments"]} == {"red.mp4"}
    expect(page.locator("#region-box")).to_be_visible()
    shoot(page, "region")
    page.get_by_role("button", name="Region 0.25").click()
    expect(page.locator("#region-box")).to_be_hidden()


def test_rough_results_are_shown_at_once_and_then_replaced(page, server):
    answer, held = server.get("search", text="red", top=1), []

    def reply(route, **changes):
        moments = [answer["moments"][0] | {"found": True, "verdict": "match"} | changes]
        route.fulfill(body=json.dumps(answer | {"moments": moments, "more": False}))

    def answer_if_quick(route):
        if "quick" in route.request.url:
            reply(route, start=0, end=8, rough=True)
        else:
            held.append(route)

    page.route("**/api/search?*", answer_if_quick)
    with page.expect_request(lambda own: "search?" in own.url and "quick" not in own.url):
        search(page, "red")
    expect(cards(page).locator(".time")).to_have_text("0:00.0 – 0:08.0")  # noqa: RUF001
    expect(page.locator("#verdict")).to_contain_text("Looking closely")
    reply(*held, start=2, end=3.5, rough=False)
    expect(cards(page).locator(".time")).to_have_text("0:02.0 – 0:03.5")  # noqa: RUF001
    expect(page.locator("#verdict")).not_to_contain_text("Looking closely")


def test_the_transcript_follows_playback_and_its_words_set_in_and_out(page, server, tmp_path):
    write_cards(tmp_path / "talk.mp4", 12, [(5, 7, RED)])
    (tmp_path / "talk.vtt").write_text(
        "WEBVTT\n\n00:01.000 --> 00:02.900\none two six ten now\n\n"
        "00:06.000 --> 00:07.100\n&lt;img&gt; words\n"
    )
    server.index(tmp_path)
    open_video(page, "talk.mp4")
    lines = page.locator("#transcript li")
    expect(lines.locator("p")).to_have_text(["one two six ten now", "<img> words"])

    first, last = (lines.first.locator("span").nth(n).bounding_box() for n in (1, 3))
    page.mouse.move(first["x"] + first["width"] / 2, first["y"] + 8)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] / 2, last["y"] + 8, steps=4)
    page.mouse.up()
    expect(page.locator("#start")).to_have_value("0:01.400")
    expect(page.locator("#end")).to_have_value("0:02.500")
    expect(lines.first).to_have_attribute("aria-current", "true")
    shoot(page, "transcript")

    lines.last.get_by_role("button").click()
    expect(page.locator("#start")).to_have_value("0:06.000")
    expect(lines.last).to_have_attribute("aria-current", "true")
    open_video(page, "red.mp4")
    expect(page.locator("#transcript")).to_be_hidden()
