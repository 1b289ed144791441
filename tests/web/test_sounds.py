"""Sounds on the page, with the real model."""

from playwright.sync_api import expect

from tests.test_sounds import BEEPS, RUSH, over_hiss
from tests.videos import add_tracks
from tests.web.driving import add_folder, cards, mark, open_video, search, shoot


def test_a_guess_by_name_leads_to_matches_on_the_timeline(page, tmp_path):
    (folder := tmp_path / "yard").mkdir()
    add_tracks(None, folder / "yard.wav", over_hiss(20, [(3, BEEPS), (9, RUSH), (15, BEEPS)]))
    page.check("#sounds")
    add_folder(page, folder)
    expect(page.locator("#last-job")).to_contain_text("Done: 1 indexed", timeout=180_000)
    search(page, "an alarm beeps")
    heard = cards(page).filter(has_text="yard.wav")
    expect(heard.first.locator(".matched")).to_have_text("sound")
    heard.first.get_by_role("button").first.click()
    page.click("#more-like")
    expect(page.locator("#verdict")).to_contain_text("for that moment")
    heard.first.get_by_role("button").first.click()
    expect(page.locator("#spans .match")).to_have_count(1)
    shoot(page, "sounds")

    page.fill("#label-text", "our oven")
    page.click("#save-label")
    expect(page.locator("#label-count")).to_have_text("1")
    search(page, "our oven")
    expect(heard.first.locator(".matched")).to_have_text("sound")
    heard.first.get_by_role("button").first.click()
    expect(page.locator("#spans .match")).to_have_count(2)
    page.click("#tab-labels")
    shoot(page, "sounds-taught")

    open_video(page, "yard.wav")
    mark(page, 15, 16)
    with page.expect_request(lambda request: "like_sound=true" in request.url):
        page.click("#more-like")
