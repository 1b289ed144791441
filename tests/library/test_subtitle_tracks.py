"""Tracks, speakers and figures give the same answers from a file and from a library."""

import pytest

import vidwhen
from tests.videos import write_cards

pytestmark = pytest.mark.usefixtures("tiny")

ENGLISH = """WEBVTT

00:01.000 --> 00:03.000
<v Chair>Please bring <00:02.000>the yellow

00:03.000 --> 00:05.000
<v Chair>umbrella to gate 42.

00:11.000 --> 00:13.000
<v Treasurer>The repair came to $250.
"""
GERMAN = "1\n00:00:01,000 --> 00:00:03,000\nBringen Sie den gelben\n\n"
GERMAN += "2\n00:00:03,000 --> 00:00:05,000\nRegenschirm mit.\n"


@pytest.fixture
def meeting(tmp_path, library):
    (tmp_path / "meeting.en.vtt").write_text(ENGLISH, "utf-8")
    (tmp_path / "meeting.de.srt").write_text(GERMAN, "utf-8")
    library.index(path := write_cards(tmp_path / "meeting.mp4", 14, [], rate=2))
    return path


def said(moments):
    return [(m.start, m.end, m.speaker, m.quote) for m in moments if m.found and m.quote]


@pytest.mark.parametrize("stored", [False, True])
def test_tracks_never_mix_and_speakers_are_kept(meeting, library, stored):
    search = library.search if stored else vidwhen.Video(meeting).find
    across = (1, 5, "Chair", "Please bring the yellow umbrella to gate 42.")
    assert said(search("yellow umbrella", all=True)) == [across]
    assert said(search("gelben Regenschirm", all=True))[0][2:] == (
        None,
        "Bringen Sie den gelben Regenschirm mit.",
    )
    assert not said(search("yellow Regenschirm", all=True))
    assert said(search("two hundred fifty dollars", all=True))[0][:3] == (11, 13, "Treasurer")
    assert not said(search("gate 17", all=True))


def test_a_track_can_be_chosen_even_when_its_file_is_away(meeting, library):
    assert not said(vidwhen.find(meeting, "yellow umbrella", all=True, subtitles="de"))
    from_file, digest = vidwhen.transcript(meeting, subtitles="en"), library.recordings()[0].digest
    meeting.unlink()
    assert library.subtitle_tracks(digest) == ["meeting.de.srt", "meeting.en.vtt"]
    stored = library.transcript(digest, subtitles="English")
    assert [(cue, cue.words, cue.speaker) for cue in stored] == [
        (cue, cue.words, cue.speaker) for cue in from_file
    ]
    assert [word.start for word in stored[0].words] == [1, 2] and not stored[1].words
