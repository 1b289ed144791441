"""`vidwhen transcript`, as far as it needs no Whisper."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pysubs2
import pytest

import vidwhen
from tests.videos import add_tracks, tone, write_cards
from vidwhen import Cue
from vidwhen.speech.languages import language_code
from vidwhen.speech.subtitles import read_subtitles

SRT = (
    "1\n00:00:02,000 --> 00:00:04,500\nThe café opens at seven.\n\n"
    "2\n00:00:05,000 --> 00:00:07,250\nUmbrellas & coats --> 3 < 4.\n"
)
LINES = [Cue(2, 4.5, "The café opens at seven."), Cue(5, 7.25, "Umbrellas & coats --> 3 < 4.")]


@pytest.fixture
def talk(tmp_path):
    silent = write_cards(tmp_path / "silent.mp4", 8, [], rate=2)
    (tmp_path / "talk.srt").write_text(SRT, "utf-8")
    return add_tracks(silent, tmp_path / "talk.mkv", tone(8, 1, 2))


@pytest.fixture
def no_whisper(monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)


def test_each_format_holds_the_same_lines(talk, tmp_path, cli, no_whisper):
    assert vidwhen.transcript(talk) == LINES
    assert vidwhen.transcript(talk, start="0:04.6") == LINES[1:]
    assert cli("transcript", talk).out == f"0:02.0  {LINES[0].text}\n0:05.0  {LINES[1].text}\n"
    for name in ("out.srt", "out.VTT"):
        assert cli("transcript", talk, "--out", tmp_path / name).out == ""
        assert read_subtitles(tmp_path / name) == LINES
    other_reader = pysubs2.SSAFile.from_string(cli("transcript", talk, "--format", "srt").out)
    assert [(line.start, line.end) for line in other_reader] == [(2000, 4500), (5000, 7250)]
    printed = cli("transcript", talk, "--json", "--out", tmp_path / "out.json").json
    assert printed == json.loads((tmp_path / "out.json").read_bytes())
    first = {"start": 2, "end": 4.5, "text": LINES[0].text, "words": [], "speaker": None}
    assert (printed["subtitles"], printed["cues"][0]) == ("talk.srt", first)


def test_what_is_refused(talk, tmp_path, cli, no_whisper):
    cli("transcript", talk, "--out", tmp_path / "talk.srt").assert_refused("--overwrite")
    cli("transcript", talk, "--out", tmp_path / "a.doc").assert_refused("txt, srt, vtt, json")
    cli("transcript", talk, "--out", talk, "--format", "srt", "--overwrite").assert_refused("input")
    cli("transcript", talk, "--language", "Klingon").assert_refused("Klingon", "German")
    cli("transcript", talk, "--from", "5", "--to", "2").assert_refused("later end")
    cli("transcript", talk, "--speech").assert_refused('".[speech]"')
    assert (tmp_path / "talk.srt").read_text("utf-8") == SRT
    mute = cli("transcript", tmp_path / "silent.mp4", "--out", tmp_path / "none.srt")
    assert mute.status == 1 and "no sound" in mute.err and not (tmp_path / "none.srt").exists()


def test_one_whole_track_is_read_and_its_language_can_be_named(talk, tmp_path, tiny, no_whisper):
    (tmp_path / "talk.srt").rename(tmp_path / "talk.eng.srt")
    (tmp_path / "talk.de.srt").write_text(SRT.partition("\n\n")[0].replace("The", "Das"), "utf-8")
    assert vidwhen.transcript(talk) == vidwhen.transcript(talk, language="English") == LINES
    assert vidwhen.transcript(talk, language="de-AT")[0].text.startswith("Das")
    assert vidwhen.transcript(talk, language="fr", speech=False) == []
    (tmp_path / "talk.fr.srt").write_text(SRT.replace("caf", "bistrot caf"), "utf-8")
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(talk)
        assert library.transcript(library.recordings()[0].digest) == LINES


def test_a_track_is_chosen_by_name_number_or_language(talk, tmp_path, cli, no_whisper):
    (tmp_path / "inside.srt").write_text(SRT.replace("The", "Inside"), "utf-8")
    video = add_tracks(talk, tmp_path / "a.b.mkv", subtitles=tmp_path / "inside.srt")
    for tag in ("de", "pt-BR", "pt-PT"):
        (tmp_path / f"a.b.{tag}.srt").write_text(SRT.replace("The", tag), "utf-8")
    choices = {"German": "de", "a.b.DE.srt": "de", "pt-pt": "pt-PT", "1": "Inside"}
    for choice, word in (choices | {"track 1": "Inside"}).items():
        assert [cue.text.split()[0] for cue in vidwhen.transcript(video, subtitles=choice)] == [
            word,
            "Umbrellas",
        ]
    cli("transcript", video, "--subtitles", "fr").assert_refused("a.b.de.srt", "track 1")


def test_speakers_are_in_every_format(talk, tmp_path, cli, no_whisper):
    (tmp_path / "talk.srt").write_text(SRT.replace("The", "<v Ann &lt;3>The"), "utf-8")
    for name in ("txt", "srt"):
        assert "Ann <3: The café" in cli("transcript", talk, "--format", name).out
    cli("transcript", talk, "--out", tmp_path / "out.vtt")
    assert [cue.speaker for cue in read_subtitles(tmp_path / "out.vtt")] == ["Ann <3", None]
    assert cli("transcript", talk, "--json").json["cues"][0]["speaker"] == "Ann <3"


def test_a_library_gives_its_transcript_without_whisper(talk, tmp_path, tiny, no_whisper, home):
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(talk)
    (tmp_path / "talk.srt").unlink()
    with closing(sqlite3.connect(library.folder / "library.sqlite")) as db, db:
        db.execute("UPDATE lines SET kind = 'heard', owner = NULL")  # as release 0.1 stored one
        db.execute("UPDATE recordings SET transcriber = 'openai/whisper-small@None'")
    assert vidwhen.transcript(talk, speech=False) == []
    assert vidwhen.transcript(talk, library=library.folder) == LINES
    shutil.copytree(library.folder, home / "library")
    assert vidwhen.transcript(talk) == LINES
    talk.unlink()
    with library:
        assert library.transcript(library.recordings()[0].digest, end=3) == LINES[:1]


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("de", "de DE ger deu German de_CH"),
        ("es", "spa spanish es-419"),
        ("ja", "jpn Japanese"),
        ("ml", "mal"),
        ("ms", "may msa malay"),
        ("la", "lat"),
        ("zh", "chi zho zh-Hans"),
        (None, "forced sdh und x"),
    ],
)
def test_a_language_by_any_of_its_names(code, names):
    assert set(map(language_code, names.split())) == {code}
