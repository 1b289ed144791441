"""The library is managed from the page, and the page keeps up with it."""

import re
import shutil
import wave
from contextlib import closing

from playwright.sync_api import expect

from tests.videos import GREEN, YELLOW, write_cards
from tests.web.driving import (
    add_folder,
    agree,
    assert_plain_words,
    cards,
    eventually,
    open_video,
    search,
    shoot,
    video_row,
)
from vidwhen.library.db.store import Store, sole_writer


def copies(server):
    return sorted(path.name for path in server.library.glob("uploads/*/*"))


def test_folders_are_chosen_followed_and_removed(page, server, tmp_path):
    (inner := tmp_path / "shoot/day 1").mkdir(parents=True)
    files = [write_cards(inner / f"{name}.mp4", 3 + n, []) for n, name in enumerate("abcd")]
    page.route(
        "**/api/folders?nearest=true",
        lambda route: route.continue_(url=f"{route.request.url}&path={tmp_path}"),
    )
    page.click("#choose-folder")  # which would begin in the home folder
    page.locator("#chooser").get_by_role("button", name="shoot").click()
    expect(page.locator("#chooser-folders")).to_contain_text("day 1")
    shoot(page, "chooser")
    page.click("#choose")
    expect(page.locator("#jobs")).to_contain_text("Done: 4 indexed")

    page.click("#show-filters")
    page.select_option("[name=folder]", str(inner))
    search(page, "a grey screen")
    names = page.locator(".card strong")
    expect(names.filter(has_text="a.mp4").first).to_be_visible()
    assert set(names.all_inner_texts()) == {file.name for file in files}
    page.fill("#video-filter", "CAFE")
    expect(page.locator("#videos li")).to_have_text(["Café.mp40:20Search✕"])
    page.fill("#video-filter", "")

    # A renaming reaches the panel, the cards and the player alike.
    open_video(page, "a.mp4")
    files[0] = files[0].rename(inner / "renamed.mp4")
    page.get_by_label("Look for new and changed files in shoot").click()
    expect(video_row(page, "renamed.mp4")).to_be_visible()
    expect(page.locator("#player-name")).to_have_text("renamed.mp4")
    expect(names.filter(has_text="a.mp4")).to_have_count(0)

    page.get_by_label("Remove renamed.mp4 from the library").click()
    agree(page, "Your file stays where it is")
    expect(video_row(page, "renamed.mp4")).to_have_count(0)
    expect(names.filter(has_text="renamed.mp4")).to_have_count(0)
    expect(page.locator("#player")).to_be_hidden()
    page.get_by_label("Look for new and changed files in shoot").click()
    expect(page.locator("#last-job")).to_contain_text("1 removed earlier and left out")
    page.click("#left-out summary")
    expect(page.get_by_label("Add renamed.mp4 again")).to_be_visible()
    expect(video_row(page, "renamed.mp4")).to_have_count(0)

    files.pop(1).unlink()
    write_cards(files[1], 2, [(0, 1, GREEN)])  # another video has taken its name
    search(page, "grey")
    expect(cards(page).filter(has_text="b.mp4").first).to_contain_text("Missing")
    expect(video_row(page, "b.mp4")).to_contain_text("missing")
    expect(page.locator("#missing-count")).to_have_text("2 videos missing")
    shoot(page, "missing")
    page.click("#forget-missing")
    agree(page, "Forget 2 missing videos")
    expect(page.locator("#missing")).to_be_hidden()
    eventually(lambda: set(names.all_inner_texts()), {"d.mp4"})

    page.get_by_label("Remove shoot from the library").click()
    agree(page, "Your files stay where they are")
    expect(video_row(page, "d.mp4")).to_have_count(0)
    expect(page.locator("#chips button")).to_have_count(0)
    expect(cards(page).first).to_be_visible()  # of the rest of the library, which has a red.mp4
    expect(names.get_by_text("d.mp4", exact=True)).to_have_count(0)
    assert_plain_words(page)
    assert all(file.exists() for file in files)


def test_dropped_files(page, server, tmp_path):
    video = write_cards(tmp_path / "talk.mp4", 6, [(1, 2, YELLOW)])
    (subtitles := tmp_path / "English.srt").write_text("1\n0:00:03,0 --> 0:00:05,0\nlunch is ready")
    page.set_input_files("#files", [subtitles, video])
    expect(page.locator("#last-job")).to_contain_text("English.srt")
    (moment, *_) = server.get("search", text="lunch is ready")["moments"]
    assert (moment["name"], moment["quote"]) == ("talk.mp4", "lunch is ready")

    again = [shutil.copy(video, tmp_path / f"talk {number}.mp4") for number in range(6)]
    page.set_input_files(
        "#files", [*again, shutil.copy(server.footage / "cards/red.mp4", tmp_path)]
    )
    expect(page.locator("#last-job")).to_contain_text("red.mp4 is in the library already")
    expect(page.locator("#earlier-count")).to_contain_text("8 earlier jobs")
    expect(page.locator("#folders li").last).to_be_in_viewport()
    assert page.locator("#jobs").bounding_box()["height"] < 250
    assert copies(server) == ["talk.mp4", "talk.srt"]
    shoot(page, "dropped")

    # A copy that cannot be indexed may be the only one, so it stays until it is removed.
    data = video.read_bytes()
    first, last = data.index(b"mdat") + 4, data.rindex(b"moov") - 4
    (tmp_path / "blank.mp4").write_bytes(data[:first] + bytes(last - first) + data[last:])
    page.set_input_files("#files", tmp_path / "blank.mp4")
    expect(page.locator("#unreadable")).to_contain_text("blank.mp4 could not be read")
    assert "blank.mp4" in copies(server)
    page.get_by_label("Remove blank.mp4 from the library").click()
    agree(page, "the library's copy of it is deleted")
    expect(page.locator("#unreadable li")).to_have_count(0)

    page.get_by_label("Remove talk.mp4 from the library").click()
    agree(page, "the library's copy of it is deleted")
    expect(video_row(page, "talk.mp4")).to_have_count(0)
    eventually(lambda: list(server.library.glob("uploads/*")), [])
    assert video.exists()
    page.set_input_files("#files", subtitles)
    expect(page.locator("#toasts")).to_contain_text("named like no video in the library")


def test_subtitles_go_with_the_video_that_they_came_with(page, server, tmp_path):
    clips = []
    for seconds, card in enumerate("ab", 5):
        (folder := tmp_path / card / "DCIM").mkdir(parents=True)
        clips.append(write_cards(folder / "clip.mp4", seconds, [], rate=2))
    (subtitles := tmp_path / "clip.srt").write_text("1\n0:00:01,0 --> 0:00:03,0\nlunch is ready")
    (clips[0].parent / "broken.mp4").write_bytes(b"noise")
    server.index(*(clip.parent for clip in clips))
    search(page, "lunch is ready")
    expect(page.locator("#folders")).to_contain_text(re.compile(r"a.DCIM.*b.DCIM"))
    expect(page.locator("#unreadable")).to_contain_text("broken.mp4 could not be read")

    page.set_input_files("#files", subtitles)
    expect(page.locator("#toasts")).to_contain_text("is named like 2 videos")
    page.set_input_files("#files", [clips[0], subtitles])
    said = cards(page).filter(has_text="lunch is ready")  # the results follow by themselves
    expect(said.locator("strong")).to_have_attribute("title", str(clips[0]))
    assert not list(tmp_path.glob("*/DCIM/*.srt"))


def test_the_page_follows_files_that_leave_and_come_back(page, server, tmp_path):
    (folder := tmp_path / "yard").mkdir()
    video = write_cards(folder / "gate.mp4", 7, [], rate=2)
    with wave.open(str(folder / "birds.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000))
    (folder / "birds.srt").write_text("1\n0:00:00,0 --> 0:00:01,0\ntweet")
    server.index(folder)
    line = {"kind": "line", "name": "gate", "points": [[0.5, 0], [0.5, 1]]}
    server.send("PATCH", "camera", {"shapes": {"a": line}}, folder=folder)
    expect(video_row(page, "birds.wav").locator(".picture")).to_have_text("♪")

    video_row(page, "gate.mp4").get_by_label("Search only").click()
    away = video.rename(tmp_path / "away")
    search(page, "a gate")
    expect(cards(page).first).to_contain_text("Missing")
    expect(page.locator("#missing")).to_be_visible()
    away.rename(video)
    expect(cards(page).first.locator("img")).to_be_visible()

    renamed = folder.rename(tmp_path / "garden")
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.get_by_label("Locate yard").click()
    page.locator("#chooser").get_by_role("button", name="garden").click()
    expect(page.locator("#chooser-path")).to_have_text(str(renamed))
    page.click("#choose")
    expect(page.locator("#toasts")).to_contain_text("Found 2 files again")
    expect(cards(page).first.locator("strong")).to_have_attribute("title", re.compile("garden"))
    assert server.get("camera", folder=renamed)["shapes"] == {"a": line}

    page.get_by_label("Remove gate.mp4 from the library").click()
    agree(page, "Your file stays")
    expect(page.locator("#chips button")).to_have_count(0)
    expect(cards(page).first).not_to_contain_text("gate.mp4")
    expect(page.locator("#verdict")).not_to_contain_text("failed")


def test_interrupted_indexing_is_shown_and_goes_on(page, server, tmp_path):
    server.index(write_cards(tmp_path / "long.mp4", 70, [], rate=1))
    long = server.video("long.mp4")
    with closing(Store(server.library)) as store:  # as a kill leaves it
        encodings = "SELECT id FROM encodings WHERE digest = ? AND stream = 'picture'"
        store.rows(f"DELETE FROM parts WHERE number > 0 AND encoding IN ({encodings})", long["id"])
        store.rows(f"UPDATE encodings SET complete = 0 WHERE id IN ({encodings})", long["id"])
    expect(video_row(page, "long.mp4")).to_contain_text("partly indexed")

    (tmp_path / "broken.mp4").write_bytes(b"noise")
    server.index(tmp_path / "broken.mp4")
    with sole_writer(server.library):  # so that jobs are still waiting when they are stopped
        add_folder(page, write_cards(tmp_path / "unwanted.mp4", 3, []))
        page.locator("#active-job").get_by_label("Stop").click()
        expect(page.locator("#last-job")).to_contain_text("Stopped")
        page.set_input_files("#files", write_cards(tmp_path / "late drop.mp4", 2, []))
        expect(page.locator("#active-job")).to_contain_text("late drop.mp4")
        server.stop()
        expect(page.locator("#offline")).to_contain_text("not answering")
    server.start()
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("#jobs")).to_be_hidden()
    expect(page.locator("#unread")).to_contain_text("late drop.mp4")
    expect(page.locator("#unreadable")).to_contain_text("broken.mp4 could not be read")
    expect(video_row(page, "unwanted.mp4")).to_have_count(0)
    expect(page.locator("#unfinished")).to_contain_text("2 videos not fully indexed")

    add_folder(page, tmp_path / "typo")
    video_row(page, "long.mp4").get_by_label("Search only").click()
    search(page, "a dog jumps into a lake")
    verdict = page.locator("#verdict")
    expect(verdict).to_contain_text("1 video is not fully indexed")
    expect(verdict).not_to_contain_text("Not here")
    expect(cards(page).first).to_contain_text("partly indexed")
    shoot(page, "incomplete")
    assert_plain_words(page)
    verdict.get_by_role("button", name="Go on indexing").click()
    expect(page.locator("#last-job")).to_contain_text("Done: 2 indexed")
    expect(page.locator("#unfinished")).to_be_hidden()
    expect(verdict).not_to_contain_text("not fully indexed")
    assert server.get("status")["incomplete"] == 0
