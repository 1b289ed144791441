"""The page's Verify switch, in a real browser, with the tiny models."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.videos import BLUE, GREEN, RED, write_cards
from tests.web.driving import add_folder, search, shoot


@pytest.fixture
def unprepared(tiny_gemma, tmp_path, monkeypatch):
    """A copy is another model, which no earlier test has prepared."""
    monkeypatch.setenv("VIDWHEN_GEMMA", str(shutil.copytree(tiny_gemma, tmp_path / "gemma")))


def test_results_show_at_once_and_are_then_checked(tiny, unprepared, own_page, tmp_path):
    page = own_page
    (folder := tmp_path / "footage").mkdir()
    for number, colour in enumerate([RED, GREEN, BLUE]):
        write_cards(folder / f"{number}.mp4", 12, [(4, 8, colour)])
    add_folder(page, folder)
    expect(page.locator("#holdings")).to_contain_text("3 videos")
    expect(page.locator("#jobs progress")).to_have_count(0)
    expect(page.locator("#verifying")).to_contain_text("1.5 GB", use_inner_text=True)

    held = []
    page.route("**/api/search?*verify=true*", lambda route: held.append(route))
    page.check("#verify")
    search(page, "a red screen")
    states = page.locator(".card .check-state")
    expect(states.first).to_have_text("checking")
    expect(page.locator("#verdict")).to_contain_text("Downloading the verifier (1.5 GB")
    page.unroute_all(behavior="ignoreErrors")  # lets the held request go
    expect(states.filter(has_text="checking")).to_have_count(0)
    expect(page.locator("#verify-size")).to_be_hidden()
    shoot(page, "verified")

    def ask(verify):
        asked = {"text": "a red screen", "top": states.count(), "verify": verify}
        return page.client.get("/api/search", params=asked).json()["moments"]

    matched = {(m["id"], m["start"]) for m in ask(False) if m["found"]}
    verified = ask(True)
    assert len(verified) > 5 and all(moment["verified"] for moment in verified)
    for moment, state in zip(verified, states.all_inner_texts(), strict=True):
        assert (state == "confirmed") == (moment["verdict"] == "match")
        assert (state == "demoted") == (
            (moment["id"], moment["start"]) in matched and not moment["found"]
        )
    for badge, moment in zip(page.locator(".card .badge").all(), verified, strict=True):
        expect(badge).to_contain_text(f"{int(100 * moment['score'])}%")

    page.uncheck("#verify")
    expect(states.first).to_be_empty()
