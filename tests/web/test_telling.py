"""The page says what is so, and can be found again."""

import re

from playwright.sync_api import expect

from tests.web.driving import (
    assert_fits_a_phone,
    assert_plain_words,
    cards,
    eventually,
    give_verdicts,
    open_video,
    press,
    reload,
    search,
    shoot,
    video_row,
)


def test_a_miss_counts_only_what_was_searched(page, server):
    give_verdicts(page, verdict="guess", found=False)
    verdict, chips = page.locator("#verdict"), page.locator("#chips button")
    page.click("#show-filters")
    page.select_option("[name=folder]", str(server.footage / "cards"))
    search(page, "a dog")
    expect(verdict).to_contain_text("Nothing in the 2 videos that the filters leave")

    video_row(page, "late.mp4").get_by_label("Search only").click()
    expect(verdict).to_contain_text("Nothing in late.mp4")
    expect(chips).to_have_text([re.compile("Only in late.mp4")])
    page.select_option("[name=folder]", str(server.footage / "cards"))
    expect(chips).to_have_text([re.compile("In folder cards")])
    both = {
        "text": "a",
        "video": server.video("late.mp4")["id"],
        "folder": server.footage / "cards",
    }
    assert "is not in" in server.client.get("/api/search", params=both).json()["error"]

    page.fill("[name=until]", "2001-01-01")
    page.get_by_role("button", name="Apply").click()
    expect(verdict).to_contain_text("The filters leave out every video")


def test_the_address_holds_the_search(page, server):
    def shown():
        expect(page.locator("#verdict")).not_to_contain_text("Searching")
        expect(cards(page).first).to_be_visible()
        chips = page.locator("#chips button").all_inner_texts()
        return page.input_value("#sentence"), chips, cards(page).first.inner_text()

    search(page, "red & <blue>?")
    first = shown()
    page.click("#show-filters")
    page.fill("[name=without]", "cats")
    page.select_option("[name=folder]", str(server.footage / "cards"))
    second = shown()
    open_video(page, "red.mp4")
    page.click("#clear-filters")
    page.click("#only-here")
    expect(page.locator("#chips")).to_contain_text("Only in red.mp4")
    page.click("#tab-library")
    open_video(page, "Café.mp4")
    page.click("#more-like")
    third = shown()
    assert len(second[1]) == len(third[1]) == 2

    reload(page)
    eventually(shown, third)
    page.evaluate("history.go(-3)")
    expect(page.locator("#chips")).to_contain_text("Without cats")
    eventually(shown, second)
    reload(page)
    expect(page.locator("#chips")).to_contain_text("In folder cards")
    eventually(shown, second)
    page.go_back()
    expect(page.locator("#chips button")).to_have_count(0)
    eventually(shown, first)


def test_the_panel_is_in_reach_at_any_width(page):
    search(page, "a flash")
    cards(page).first.locator(".thumb").click()
    expect(page.locator("#player")).to_be_visible()
    press(page, "a")
    for width in (860, 420):
        page.set_viewport_size({"width": width, "height": 800})
        expect(page.locator("#tab-list")).to_be_in_viewport()
        page.click("#tab-library")
        page.click("#tab-list")
        expect(page.locator("#listed li")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("document.querySelector('main').scrollWidth") <= width
        shoot(page, f"width-{width}")
    name = page.locator("#player-name")
    name.evaluate("(name) => name.textContent = 'Front door, 2026-03-01 22.15.00 (copy).mp4'")
    assert_fits_a_phone(page)
    assert name.evaluate("(name) => name.scrollWidth <= name.clientWidth")


def test_copying_says_what_it_does_to_the_ends(page):
    open_video(page, "red.mp4")
    press(page, "a")
    page.select_option("[name=format]", "clips")
    expect(page.locator("#copy-note")).to_be_visible()
    expect(page.locator("#copy-note")).to_contain_text("before its in point")
    assert_plain_words(page)
