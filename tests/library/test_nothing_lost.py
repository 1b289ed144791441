"""What people put into a library outlasts moves, removals, damage and other people's writing."""

import shutil

import pytest

import vidwhen
from tests.videos import RED, write_cards
from vidwhen.library.db import database, holdings

pytestmark = pytest.mark.usefixtures("tiny")


def video(path, seconds=3):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_cards(path, seconds, [(1, 2, RED)], rate=2)


def paths(library):
    return {recording.path: recording.missing for recording in library.recordings()}


@pytest.fixture
def read_only(monkeypatch):
    """Opens a library as a user who may not write to it."""

    def open_library(folder):
        with monkeypatch.context() as patch:
            patch.setattr(database, "is_writable", lambda _: False)
            (library := vidwhen.Library(folder)).status()
        return library

    return open_library


def test_dropped_videos_go_with_a_library_and_not_with_the_folder_round_it(tmp_path, read_only):
    home, dropped = tmp_path / "home", "uploads/1/a.mp4"
    with vidwhen.Library(home / "library", create=True) as library:
        copy, mine = video(library.folder / dropped), video(home / "b.mp4", 4)
        copy.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nlunch is ready\n")
        library.index(copy)
        assert library.index(home)["indexed"] == 1 and paths(library)[str(mine)] is False
        library.add_label(library.recording_at(copy).digest, 1, 2, "a light")
        assert library.remove(home) == {"removed": 1}
        assert paths(library) == {str(copy): False}

    for name, open_library in (("restored", vidwhen.Library), ("on a disc", read_only)):
        folder = shutil.copytree(home / "library", tmp_path / name, copy_function=shutil.copyfile)
        with open_library(folder) as library:
            assert paths(library) == {str(folder / dropped): False}
            assert [label.video for label in library.labels()] == [str(folder / dropped)]
            assert library.search("lunch is ready")[0].quote == "lunch is ready"


@pytest.mark.parametrize("with_copy", [True, False])
def test_a_given_start_outlasts_removal_and_rescue(tmp_path, library, with_copy):
    file = video(tmp_path / "20200101_000000.mp4")
    library.index(file, recorded_at="2026-03-01T06:00-05:00")
    library.add_label(library.recording_at(file).digest, 1, 2, "a light")
    library.remove(file)
    library.close()
    content = bytearray((stored := library.folder / "library.sqlite").read_bytes())
    if with_copy:
        del content[20_000:]
    else:
        (library.folder / "starts-copy.jsonl").write_bytes(b"\n{")
        content[8192 * 3 : 8192 * 4] = b"\xff" * 8192
    stored.write_bytes(content)
    assert library.rescue()["starts"] == 1
    library.index(file)
    recording = library.recording_at(file)
    assert recording.recorded_at == "2026-03-01T06:00:00.000-05:00"
    assert recording.recorded_source == "given"


def test_what_was_removed_stays_out_and_a_renamed_folder_is_followed(tmp_path, library):
    old, new = tmp_path / "card", tmp_path / "2026-03-01"
    video(old / "a.mp4"), video(old / "b.mp4", 4), (old / "broken.mp4").write_text("no video")
    library.index(old)
    assert [*holdings.unreadable(library._store())] == [str(old / "broken.mp4")]
    library.remove([old / "b.mp4", old / "broken.mp4"])
    assert holdings.unreadable(library._store()) == {}
    assert library.index(old)["passed_over"] == {"removed": 1}

    with pytest.raises(vidwhen.VidwhenError, match="holds none of the videos"):
        library.relocate(old, tmp_path)
    old.rename(new)
    assert library.relocate(old, new) == {"found": 1, "missing": 0}
    assert paths(library) == {str(new / "a.mp4"): False}
    assert library.incomplete() == 0 and library.search("a card", since="2026-03-01")
    assert library.index(new)["passed_over"] == {"removed": 1}
    library.index(new / "b.mp4")
    assert library.index(new)["passed_over"] == {} and len(paths(library)) == 2


def test_a_reader_who_may_not_write_sees_the_owners_changes(tmp_path, library, read_only):
    first, second = video(tmp_path / "a.mp4"), video(tmp_path / "b.mp4", 4)
    library.index(first)
    library.close()
    with read_only(library.folder) as reader:
        assert {moment.video for moment in reader.search("a card")} == {str(first)}
        library.index(second)
        assert len(paths(reader)) == 2
        library.remove(first)
        library.close()
        assert {moment.video for moment in reader.search("a card")} == {str(second)}
