"""The frame on screen is the frame exported. Each frame of these videos shows its own number."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.videos import frame_number, read_frames
from tests.web.driving import enter, export, mark, open_video, pixels_on_screen, press
from tests.web.footage import KINDS


def number_on_screen(page):
    return sum((red > 128) << bit for bit, (red, _, _) in enumerate(pixels_on_screen(page, 8)))


def exported_clips(page, count, folder):
    expect(page.locator("#list-count")).to_have_text(str(count))
    with zipfile.ZipFile(export(page, "clips")) as archive:
        clips = [archive.extract(name, folder) for name in sorted(archive.namelist())]
    return [list(map(frame_number, read_frames(clip))) for clip in clips]


def wait_for_motion(page):
    clock = page.locator("#clock")
    for _ in range(2):
        expect(clock).not_to_contain_text(clock.inner_text().split()[0])


def test_points_that_are_set_after_shuttling(page, tmp_path):
    seen = []
    for name in ("steady.mp4", "converted.avi"):
        open_video(page, name)
        mark(page, 0, 3)
        pixels_on_screen(page)
        press(page, "j")
        wait_for_motion(page)
        press(page, "k", "i")
        first = number_on_screen(page)
        press(page, "l")
        wait_for_motion(page)
        press(page, "k", "o")
        seen.append(list(range(first, number_on_screen(page) + 1)))
        press(page, "a")
    assert exported_clips(page, 2, tmp_path) == seen
    assert all(len(clip) > 1 for clip in seen)


def test_typed_points_in_every_kind_of_file(page, tmp_path):
    seen = []
    for name in KINDS:
        open_video(page, name)
        enter(page, "#start", 0.7)
        first = number_on_screen(page)
        enter(page, "#end", 1.53)
        seen.append((first, number_on_screen(page)))
        assert ("preview" in page.evaluate("video.src")) == name.endswith(
            ".avi"
        ) or "variable" in name
        page.click("#collect")
    clips = exported_clips(page, len(KINDS), tmp_path)
    assert dict(zip(KINDS, seen, strict=True)) == {
        name: (clip[0], clip[-1]) for name, clip in zip(KINDS, clips, strict=True)
    }


@pytest.mark.parametrize("name", ["variable.mp4", "variable.webm"])
def test_each_frame_at_a_variable_rate(page, tmp_path, name):
    open_video(page, name)
    press(page, "ArrowRight", "i")
    seen = [number_on_screen(page)]
    for _ in range(16):
        press(page, "ArrowRight")
        seen.append(number_on_screen(page))
    press(page, "o", "a")
    assert exported_clips(page, 1, tmp_path) == [seen]


def test_a_handle_is_drawn_only_where_it_is(page):
    open_video(page, "red.mp4")
    mark(page, 2, 40)
    press(page, *"++++")
    expect(page.locator("#handle-start")).to_be_hidden()

    strip, handle = (page.locator(part).bounding_box() for part in ("#timeline", "#handle-end"))
    x, y = handle["x"] + handle["width"] / 2, handle["y"] + 20
    for start in (strip["x"] - 6, x):  # where the other used to be drawn, and then this one
        page.mouse.move(start, y)
        page.mouse.down()
        page.mouse.move(start + 2, y)
        page.mouse.up()
    expect(page.locator("#start")).to_have_value("0:02.000")
    expect(page.locator("#end")).to_have_value("0:40.000")

    page.locator("#handle-end").focus()
    press(page, *["Shift+ArrowRight"] * 4)  # out of the view, which follows it
    expect(page.locator("#end")).to_have_value("0:44.000")
    expect(page.locator("#handle-end")).to_be_focused()
