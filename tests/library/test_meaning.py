"""Speech by its meaning, from `find` and from a library, with the real sentence encoder."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

import vidwhen
from tests.videos import RED, write_cards
from vidwhen.core.progress import silent
from vidwhen.encoders.gemma.cached import PASSAGE
from vidwhen.encoders.gemma.text import TextTower
from vidwhen.library import speech
from vidwhen.library.db import database
from vidwhen.library.db.passages import PassageStore
from vidwhen.library.db.store import Store
from vidwhen.speech import embedding

pytestmark = pytest.mark.usefixtures("meaning")

RELEASE = Path(__file__).parents[1] / "fixtures/release-0.1/subtitled"
EVICTED = "The landlord threw us out with a week's notice."
LINES = [
    (0, 2, "Is this thing on?"),
    (6, 8, "The landlord threw us out"),
    (8, 10, "with a week's notice."),
    (14, 16, "Wir haben zwei Katzen und einen Hund."),
    (20, 22, "The whole display went crimson."),
]


def write_subtitles(path, lines):
    def clock(seconds):
        return f"00:{seconds // 60:02}:{seconds % 60:02},000"

    cues = (f"1\n{clock(start)} --> {clock(end)}\n{text}\n" for start, end, text in lines)
    path.write_text("\n".join(cues), "utf-8")


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talks").mkdir()
    write_subtitles(tmp_path / "talks/talk.srt", LINES)
    return write_cards(tmp_path / "talks/talk.mp4", 40, [(30, 36, RED)], rate=1)


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the sentence encoder is given."""
    texts, embed = [], TextTower.embed

    def noting(tower, more):
        texts.extend(text.removeprefix(PASSAGE) for text in more)
        return embed(tower, more)

    monkeypatch.setattr(TextTower, "embed", noting)
    return texts


def said(moments):
    return [(m.start, m.end, m.quote) for m in moments if m.matched == "speech" and m.found]


def test_a_topic_is_found_in_other_words_and_an_absent_one_is_not(talk, library, tiny, cli):
    library.index(talk)
    for ask in (library.search, vidwhen.Video(talk).find):
        best = ask("he talks about eviction")
        assert said(best) == said(best[:1]) == said(ask("eviction", 40)) == [(6, 10, EVICTED)]
        assert said(ask("she mentions pets")) == [LINES[3]]
        assert said(ask("he talks about eviction", all=True)) == [(6, 10, EVICTED)]
        assert not said(ask("he talks about eviction", without="landlord"))
        assert not any(moment.found for moment in ask("he talks about astronomy"))
    assert best[0] == library.search("he talks about eviction")[0]
    assert cli("search", "they discuss astronomy", "--library", library.folder).status == 1
    library.check()


def test_a_paraphrase_keeps_its_speaker_and_needs_the_same_figures(talk, library, tiny):
    lines = [(0, 3, f"<v Ann>{EVICTED}"), (9, 12, "<v Bob>Please go to gate 42.")]
    write_subtitles(talk.with_suffix(".srt"), lines)
    write_subtitles(talk.with_suffix(".fr.srt"), [(0, 3, "Il fait beau aujourd'hui.")])
    library.index(talk)
    for ask in (library.search, vidwhen.Video(talk).find):
        best = ask("he talks about eviction")[0]
        assert (best.quote, best.speaker) == (EVICTED, "Ann")
        assert said(ask("Bitte gehen Sie zu Flugsteig 42")) and not said(ask("gate 17"))
        assert not said(ask("Bitte gehen Sie zu Flugsteig 17"))


def test_an_exact_phrase_comes_before_a_better_paraphrase(talk, tiny):
    exact = "Pass the salt, and forget the eviction, the weather and the football."
    write_subtitles(
        talk.with_suffix(".srt"), [(0, 2, "We were expelled from home."), (9, 12, exact)]
    )
    assert [m[0] for m in said(vidwhen.find(talk, "he talks about eviction"))] == [9, 0]


def test_talk_that_stays_on_a_subject_is_one_moment(talk, tiny):
    rent = [
        "We had fallen behind with the rent, and the landlord wanted us out of the flat by Friday.",
        "Then the bailiffs came, changed the locks and put us out of our home and on the street.",
    ]
    after = (
        "My favourite pudding has always been apple crumble, with plenty of warm custard on top."
    )
    write_subtitles(talk.with_suffix(".srt"), [(0, 4, rent[0]), (4, 8, rent[1]), (8, 12, after)])
    assert said(vidwhen.find(talk, "he talks about eviction")) == [(0, 8, " ".join(rent))]


def test_speech_gives_way_to_the_picture_for_what_is_seen(talk):
    alike = [
        "The monitor is all crimson.",
        "That display is just scarlet.",
        "It's an empty red TV.",
    ]
    write_subtitles(talk.with_suffix(".srt"), [(5 * n, 5 * n + 2, alike[n % 3]) for n in range(6)])
    video = vidwhen.Video(talk)
    assert len(said(video.find("he talks about a plain red screen", 10))) > 2
    moments = video.find("a plain red screen", 10)
    assert (moments[0].matched, moments[0].start, moments[0].found) == ("picture", 30, True)
    assert [m.found for m in moments if m.matched == "speech"] == [False, False]
    assert [m.matched for m in video.find("a plain red screen", all=True)] == ["picture"]


def test_passages_follow_the_lines_and_are_embedded_once(talk, library, tiny, embedded, tmp_path):
    library.index(talk)
    assert embedded.count(EVICTED) == 1
    moved = talk.parent.rename(tmp_path / "moved") / talk.name
    library.index(moved)
    assert said(library.search("he talks about eviction")) and embedded.count(EVICTED) == 1

    write_subtitles(moved.with_suffix(".srt"), LINES[3:])
    with pytest.MonkeyPatch.context() as patch:  # as if killed before it got that far
        patch.setattr("vidwhen.library.indexing.indexer.embed_speech", lambda *_: None)
        library.index(moved)
    assert not said(library.search("he talks about eviction"))
    assert said(library.search("she mentions pets")) == [LINES[3]]
    moved.with_suffix(".srt").unlink()
    library.index(moved)
    with closing(Store(library.folder)) as store:
        assert not store.rows("SELECT * FROM passages")


def test_embedding_carries_on_where_it_was_stopped(talk, library, tiny, embedded, monkeypatch):
    embedding.sentence_encoder(silent).sentence("so that its banks are embedded")
    embedded.clear()
    monkeypatch.setattr("vidwhen.speech.passages._MOST_SENTENCES", 1)
    write_subtitles(talk.with_suffix(".srt"), [(n, n + 1, f"Take {n}.") for n in range(40)])
    add = PassageStore.add

    def stops(self, encoding, done, *rest):
        if done:
            raise KeyboardInterrupt
        add(self, encoding, done, *rest)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PassageStore, "add", stops)
        library.index(talk)
    assert library.status()["incomplete"] == 0
    library.index(talk)
    with closing(Store(library.folder)) as store:
        stored = [text for (text,) in store.rows("SELECT text FROM passages")]
    assert sorted(stored) == sorted(set(embedded)) and len(stored) > 32
    assert embedded.count("Take 0.") == 1


@pytest.mark.parametrize("read_only", [False, True])
def test_a_library_of_release_0_1_gains_it_with_its_media_away(tmp_path, monkeypatch, read_only):
    old = shutil.copytree(RELEASE / "library", tmp_path / "old")
    before = (old / "library.sqlite").read_bytes()
    monkeypatch.setattr(database, "is_writable", lambda _: not read_only)
    with vidwhen.Library(old) as library:
        assert "예산" in library.search("they talk about the budget")[0].quote
        if read_only:
            assert (old / "library.sqlite").read_bytes() == before
            return
        monkeypatch.setattr(speech, "MOST_WAITING_LINES", 2)
        with pytest.warns(vidwhen.VidwhenWarning, match="words only, until `vidwhen index`"):
            assert not said(library.search("he talks about the budget"))
        (tmp_path / "empty").mkdir()
        library.index(tmp_path / "empty")
        assert "예산" in library.search("he talks about the budget")[0].quote


def test_offline_it_says_so_once_and_searches_by_words(talk, library, tiny, cli, monkeypatch):
    def unreachable(*_):
        tries.append(1)
        raise ConnectionError

    tries = []
    monkeypatch.setattr("vidwhen.runtime.hub.download", unreachable)
    monkeypatch.setattr(embedding, "_failures", {})
    monkeypatch.setenv("VIDWHEN_GEMMA", "google/not-downloaded")
    flags = ("--library", library.folder, "--json")
    for command in (("index", talk, *flags), ("search", 'he says "landlord"', *flags)):
        outcome = cli(*command)
        (message,) = outcome.err.splitlines()
        assert outcome.status == 0 and "words only" in message and "download" in message
    assert outcome.json["moments"][0]["quote"] == LINES[1][2] and len(tries) == 1
    monkeypatch.delenv("VIDWHEN_GEMMA")
    assert said(library.search("he talks about eviction"))


def test_a_question_about_speech_is_told_when_there_is_none(talk, library, tiny, cli, monkeypatch):
    monkeypatch.setenv("VIDWHEN_GEMMA", "never/needed")
    talk.with_suffix(".srt").unlink()
    library.index(talk)
    for command in (("find", talk), ("search", "--library", library.folder)):
        assert "transcript or subtitles" in cli(*command, "she talks about rent").err
        for sentence in ("a woman is talking", "a sign that says stop"):
            assert cli(*command, sentence).err == ""
