"""--verify through every front end, with the tiny models, or with a second model that likes red."""

import json

import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, GREEN, RED, card, write_cards, write_video
from vidwhen.core.boxes import Box
from vidwhen.encoders.gemma.picture import PictureTower
from vidwhen.encoders.load import load_encoder
from vidwhen.search.hit import Hit
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.second_look import Unreadable, View, embed_views
from vidwhen.search.verify import RERANKED, Looker, rerank
from vidwhen.search.video import VideoFootage

SENTENCE = "a red screen"


@pytest.fixture(autouse=True)
def models(request):
    for name in ("tiny", "tiny_gemma") * ("real" not in request.node.name):
        request.getfixturevalue(name)


@pytest.fixture
def never_loaded(monkeypatch):
    for module in ("second_look", "verify"):
        monkeypatch.setattr(f"vidwhen.search.{module}.load_text_tower", None)


@pytest.fixture
def video(tmp_path):
    colours = [BLUE, GREEN, (250, 250, 250), RED, (0, 0, 0), (20, 200, 200), (90, 0, 200)]
    events = [(5 * number, 5 * number + 5, colour) for number, colour in enumerate(colours)]
    return write_cards(tmp_path / "cards.mp4", 40, events)


@pytest.fixture
def library(video, tmp_path):
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(video)
        yield library


@pytest.fixture
def likes_red(monkeypatch):
    """Returns the frames that were looked at."""
    seen = []

    def embed(self, pixels):
        seen.append(pixels)
        return np.array([10 if abs(pixels.mean(axis=(0, 1)) - RED).max() < 30 else -10], "f4")

    monkeypatch.setattr(PictureTower, "embed", embed)
    monkeypatch.setattr(Looker, "_embed", lambda self, sort: np.ones(1))
    return seen


def spans(moments):
    return [(moment.start, moment.end) for moment in moments]


def test_it_reranks_and_gives_the_verdict(video, likes_red):
    plain = vidwhen.find(video, SENTENCE, top=20)
    verified = vidwhen.find(video, SENTENCE, top=20, verify=True)
    assert sorted(spans(verified)) == sorted(spans(plain))
    assert not any(moment.verified for moment in plain)
    assert all(moment.verified for moment in verified)
    assert [moment.score for moment in verified] == sorted(m.score for m in verified)[::-1]
    found = [moment for moment in verified if moment.found]
    assert found
    assert all(15 <= (moment.start + moment.end) / 2 < 20 for moment in found)
    assert not vidwhen.find(video, SENTENCE, end=15, verify=True)[0].found


def test_a_few_views_are_seen_once_and_serve_every_later_sentence(video, likes_red):
    (best,) = vidwhen.find(video, SENTENCE, top=1, verify=True)
    assert RERANKED <= len(likes_red) <= 2 * RERANKED
    assert vidwhen.find(video, SENTENCE, top=99, verify=True)[0] == best
    likes_red.clear()
    assert vidwhen.find(video, "a dog", verify=True)[0].verified and not likes_red


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:200] + b"xy" + data[202:]])
def test_warm_views_equal_cold_ones_and_a_damaged_cache_is_made_again(video, home, damage):
    recording = vidwhen.Video(video).recording
    views = [View(2), View(17, of_movement=True), View(7, Box(0.2, 0.2, 0.4, 0.5))]

    def embedded():
        return [embed_views(recording, views, None)[view].tolist() for view in views]

    cold = embedded()
    assert len(set(map(tuple, cold))) == 3 and embedded() == cold
    files = list(home.glob("features/*/*/second-*/*"))
    assert len(files) == 3
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    assert embedded() == cold


def test_another_file_under_the_same_name_is_not_looked_at(video, home):
    recording = vidwhen.Video(video).recording
    write_cards(video, 3, [])
    with pytest.raises(Unreadable, match="has changed"):
        embed_views(recording, [View(1)], None)
    assert not list(home.glob("features/*/*/second-*/*"))


def test_what_no_picture_shows_is_not_confirmed(video, likes_red):
    with pytest.warns(vidwhen.VidwhenWarning, match="cannot show a sound"):
        moments = vidwhen.find(video, "the dog barks", verify=True)
    assert moments and not any(moment.found or moment.verified for moment in moments)


def test_the_real_encoder_spares_it_what_only_order_tells(tmp_path, never_loaded):
    video = write_cards(tmp_path / "a.mp4", 6, [])
    assert not any(m.verified for m in vidwhen.find(video, "a man sits down", verify=True))


def test_the_real_model_gives_the_verdict(tmp_path):
    def square(time):
        picture = card((255, 255, 255), (128, 128)).copy()
        picture[32:96, 32:96] = RED if time < 3 else BLUE
        return picture

    video = write_video(tmp_path / "v.mp4", 6, square)
    moments = vidwhen.find(video, "a blue square", verify=True)
    assert all(moment.verified for moment in moments)
    assert moments[0].found and moments[0].start >= 2.5
    assert not any(moment.found for moment in moments if moment.end <= 3)
    assert not vidwhen.find(video, "a cat sits on a blue square", verify=True)[0].found


def test_every_front_end_gives_the_same_scores(video, library, cli, tmp_path):
    expected = vidwhen.find(video, SENTENCE, verify=True)
    assert [m.score for m in expected] != [m.score for m in vidwhen.find(video, SENTENCE)]
    listed = json.loads(json.dumps([moment.to_json() for moment in expected]))
    assert cli("find", video, SENTENCE, "--verify", "--json").json["moments"] == listed
    assert cli("find", video, SENTENCE, "--verify").out.count("verified") == len(listed)
    flags = ("--verify", "--json", "--library", library.folder)
    assert cli("search", SENTENCE, *flags).json["moments"] == listed

    labels, out = tmp_path / "labels.csv", tmp_path / "answers.jsonl"
    labels.write_text(
        f"video,start,end,text\ncards.mp4,{expected[0].start},{expected[0].end},{SENTENCE}"
    )
    assert cli("predict", labels, "--out", out, "--verify").status == 0
    keys = ("start", "end", "score", "verified")
    assert json.loads(out.read_text())["moments"] == [{k: m[k] for k in keys} for m in listed]
    report = cli("eval", labels, "--verify", "--json").json
    assert report == cli("eval", labels, "--predictions", out, "--json").json


def test_pages_neither_repeat_nor_skip(library):
    whole = library.search(SENTENCE, 20, verify=True)
    assert len(whole) > RERANKED
    for size in (1, 2, 3, 7):
        pages = [library.search(SENTENCE, size, offset=n, verify=True) for n in range(0, 20, size)]
        paged = [moment for page in pages for moment in page]
        assert sorted(paged, key=lambda moment: -moment.score) == whole


def test_without_the_media_the_answer_is_unchecked(video, library, cli, never_loaded):
    plain = library.search(SENTENCE)
    video.unlink()
    moments = library.search(SENTENCE, verify=True)
    assert [(m.score, m.verified, m.missing) for m in moments] == [
        (m.score, False, True) for m in plain
    ]
    assert "(unchecked)" in cli("search", SENTENCE, "--verify", "--library", library.folder).out


def test_a_video_that_no_longer_decodes_is_unchecked_with_a_warning(library, monkeypatch):
    def fail(path, *_):
        raise vidwhen.VidwhenError(f"{path}: cannot be read.")

    monkeypatch.setattr("vidwhen.media.stills.still_at", fail)
    with pytest.warns(vidwhen.VidwhenWarning, match="cards.mp4: cannot be read.*unchecked"):
        assert library.search(SENTENCE, verify=True) == library.search(SENTENCE)


def test_a_confirmed_moment_lacks_nothing(video, likes_red):
    recording = vidwhen.Video(video).recording
    plan = QueryPlan(Query(SENTENCE, verify=True), Models(None, encoder=load_encoder()))
    hits = [Hit(recording, start, start + 4, 0.4, lacks=("a cat",)) for start in (5, 15)]
    page = rerank(iter(hits), VideoFootage(recording, None), plan, 2)
    assert [(hit.start, hit.lacks) for hit in page] == [(15, ()), (5, ("a cat",))]


def test_words_that_are_said_keep_their_score(video, likes_red):
    video.with_suffix(".srt").write_text("1\n0:00:01,0 --> 0:00:03,0\nlunch is ready")
    plain, verified = (vidwhen.find(video, "lunch is ready", verify=v) for v in (False, True))
    said = [moment for moment in plain if moment.matched == "speech"]
    assert said == [moment for moment in verified if not moment.verified] != []


def test_features_alone_are_unchecked(video, cli, tmp_path, never_loaded):
    (labels := tmp_path / "labels.csv").write_text(f"video,start,end,text\n{video},1,4,{SENTENCE}")
    assert cli("features", labels, "--out", tmp_path / "features").status == 0
    outcome = cli("eval", labels, "--features", tmp_path / "features", "--verify")
    assert (outcome.status, "unchecked" in outcome.err) == (0, True)


def test_it_is_prepared_only_when_asked_for(video, cli, never_loaded):
    assert cli("find", video, SENTENCE).status in (0, 1)
    assert "1.5 GB" in " ".join(cli("find", "--help").out.split())


def test_what_cannot_be_verified_is_refused(video, cli):
    like = ("--like", video, "--like-from", 1, "--like-to", 2)
    cli("find", video, *like, "--verify").assert_refused("sentences, not examples")
    cli("eval", "a.csv", "--predictions", "b.jsonl", "--verify").assert_refused("--verify")
    cli("eval", "a.csv", "--bias", "--verify").assert_refused("--verify")
