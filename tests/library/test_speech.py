import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidwhen
from tests.videos import add_tracks, write_cards
from vidwhen.core.text_files import text_encoding
from vidwhen.media.sound import read_sound
from vidwhen.speech.cues import Cue
from vidwhen.speech.stemming import stems
from vidwhen.speech.subtitles import match_sidecars, read_subtitles
from vidwhen.speech.text_match import Phrase

pytestmark = pytest.mark.usefixtures("tiny")

SRT = (
    "1\n00:00:02,000 --> 00:00:04,500\n<i>The café opens</i>\nat seven.\n\n"
    "2\n00:00:05,000 --> 00:00:07,000\nBring the umbrellas &amp; coats.\n"
)
VTT = (
    "WEBVTT\n\nNOTE not said\n\nfirst\n00:02.000 --> 00:04.500 align:start\n<v Ann>The café opens"
    " at seven.\n\nsecond\n00:05.000 --> 00:07.000\nBring the <00:06.000>umbrellas &amp; coats.\n"
)
ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:02.00,0:00:04.50,Default,,0,0,0,,{\\i1}The café opens\\Nat seven.\n"
    "Comment: 0,0:00:02.00,0:00:04.50,Default,,0,0,0,,not said\n"
    "Dialogue: 0,0:00:05.00,0:00:07.00,Default,,0,0,0,,Bring the umbrellas & coats.\n"
)
LINES = [Cue(2, 4.5, "The café opens at seven."), Cue(5, 7, "Bring the umbrellas & coats.")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize(
    "text",
    [
        SRT,
        VTT,
        ASS,
        SRT.replace("\n\n", "\n"),
        SRT.replace(",", "."),
        SRT.replace("00:00:0", "0:0:"),
    ],
)
def test_subtitles_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "a.srt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    with text_encoding("latin-1"):
        assert read_subtitles(tmp_path / "a.srt") == LINES


def test_a_sidecar_belongs_to_the_recording_with_the_longest_matching_name():
    names = ["a.mp4", "a.2.mp4", "A.EN.SRT", "a.2.srt", "a.mp4.vtt", "ab.srt"]
    assert match_sidecars(names) == {"a.mp4": ["A.EN.SRT", "a.mp4.vtt"], "a.2.mp4": ["a.2.srt"]}


@pytest.mark.parametrize(
    ("sentence", "span"),
    [
        ("CAFE opening", (2, 4.5)),
        ("someone talks about an umbrella", (5, 7)),
        ('she says "bring coats"', (5, 7)),
        ("at seven, bring the umbrellas", (2, 7)),
        ("红色", (9, 10)),
        ("色红", None),
        ("the man is at the station", None),
    ],
)
def test_what_counts_as_said(sentence, span):
    lines = [*LINES, Cue(9, 10, "一辆红色的车")]
    moments = Phrase(sentence).moments("", lines, stems([line.text for line in lines]))
    assert next(((m.start, m.end) for m in moments if m.found), None) == span


def test_subtitles_inside_and_beside_are_searched_and_quoted(tmp_path, library, cli):
    folder = tmp_path / "footage"
    folder.mkdir()
    (tmp_path / "s.srt").write_text(SRT, "utf-8")
    video = write_cards(folder / "beside.mp4", 10, [])
    add_tracks(video, folder / "inside.mkv", subtitles=tmp_path / "s.srt")
    (folder / "beside.en.srt").write_text(SRT.replace("umbrellas", "ladders"), "utf-16")
    (folder / "beside.de.srt").write_text("no times here")
    with pytest.warns(vidwhen.VidwhenWarning, match="beside.de.srt"):
        library.index(folder)
    (folder / "beside.de.srt").unlink()
    for name, word in (("inside.mkv", "umbrellas"), ("beside.mp4", "ladders")):
        said = [m for m in library.search(word, 20) if m.matched == "speech"]
        assert said == [m for m in vidwhen.find(folder / name, word, 20) if m.matched == "speech"]
        expected = (str(folder / name), 5, 7, f"Bring the {word} & coats.", True)
        assert [(m.video, m.start, m.end, m.quote, m.found) for m in said] == [expected]
    assert 'said: "Bring the ladders' in cli("search", "ladder", "--library", library.folder).out

    (folder / "beside.en.srt").write_text(SRT.replace("umbrellas", "buckets"), "utf-8")
    assert library.index(folder)["frames_encoded"] == 0
    quotes = [any(m.quote for m in library.search(word, 20)) for word in ("ladders", "buckets")]
    assert quotes == [False, True]
    assert not any(m.quote for m in library.search("buckets", 20, without="coats"))

    @given(
        st.text('ab"*^():-+ \0é\\', min_size=1) | st.sampled_from(["NOT", "a AND", "NEAR(", "😀"])
    )
    def no_sentence_is_read_as_a_query(text):
        try:
            assert library.search(text)
        except vidwhen.VidwhenError as error:
            assert "The sentence" in str(error)

    no_sentence_is_read_as_a_query()


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs the espeak-ng speech synthesiser")
def test_whisper_hears_synthesised_speech_in_sound_and_in_video(tmp_path, library, cli):
    pytest.importorskip("faster_whisper")
    sound = np.zeros(50 * 16_000, np.float32)
    said = {4: "The weather is very cold this morning.", 38: "Please bring the yellow umbrella."}
    for start, text in said.items():
        command = ["espeak-ng", "-v", "en-us", "-s", "140", "-w", tmp_path / "line.wav", text]
        subprocess.run(command, check=True)
        (samples,) = np.hstack(list(read_sound(tmp_path / "line.wav", 0, 0, 16_000)))
        sound[start * 16_000 :][: len(samples)] = samples
    memo = add_tracks(None, tmp_path / "memo.m4a", sound)
    video = add_tracks(write_cards(tmp_path / "v.mp4", 12, []), tmp_path / "v.mkv", sound[:192_000])
    cli("find", memo, "yellow umbrella").assert_refused("only sound", "--speech")
    with pytest.warns(vidwhen.VidwhenWarning, match="--speech"):
        library.index(memo)
    assert library.index([memo, video], speech=True)["indexed"] == 2
    assert library.index([memo, video], speech=True)["unchanged"] == 2

    best = next(m for m in library.search("yellow umbrella", 20) if m.matched == "speech")
    assert best.video == str(memo) and best.found and "umbrella" in best.quote
    assert (best.start, best.end) == pytest.approx((38, 40.2), abs=0.7)
    assert vidwhen.find(memo, "yellow umbrella") == [best]
    cold = [m for m in library.search("cold this morning", 20) if m.matched == "speech"]
    assert {m.video for m in cold} == {str(memo), str(video)}
    assert [m.start for m in cold] == pytest.approx([4, 4], abs=0.5)
