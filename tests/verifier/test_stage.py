"""--verify through every front end, with the tiny models, or with a verifier that likes red."""

import json

import pytest

import vidwhen
from tests.videos import BLUE, GREEN, RED, write_cards
from vidwhen.encoders.load import load_encoder
from vidwhen.search.hit import Hit
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import RERANKED, rerank
from vidwhen.search.video import VideoFootage
from vidwhen.verifier.model import SmolVlm

SENTENCE = "a red screen"

pytestmark = pytest.mark.usefixtures("tiny", "tiny_verifier")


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

    def see(self, pixels):
        seen.append(pixels)
        return pixels.mean(axis=(0, 1))

    monkeypatch.setattr(SmolVlm, "see", see)
    monkeypatch.setattr(SmolVlm, "prefix", lambda self, colour: abs(colour - RED).max() < 30)
    monkeypatch.setattr(SmolVlm, "ask", lambda self, is_red, question: 20.0 if is_red else -20.0)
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


def test_the_first_answer_looks_at_six_frames_at_most_however_few_are_listed(video, likes_red):
    (best,) = vidwhen.find(video, SENTENCE, top=1, verify=True)
    assert RERANKED <= len(likes_red) <= 6
    assert vidwhen.find(video, SENTENCE, verify=True)[0] == best
    assert len(likes_red) <= 6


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


def test_without_the_media_the_answer_is_unchecked(video, library, cli, home):
    plain = library.search(SENTENCE)
    video.unlink()
    moments = library.search(SENTENCE, verify=True)
    assert [(m.score, m.verified, m.missing) for m in moments] == [
        (m.score, False, True) for m in plain
    ]
    assert "(unchecked)" in cli("search", SENTENCE, "--verify", "--library", library.folder).out
    assert not (home / "verifiers").exists()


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


def test_features_alone_are_unchecked(video, cli, tmp_path, home):
    (labels := tmp_path / "labels.csv").write_text(f"video,start,end,text\n{video},1,4,{SENTENCE}")
    assert cli("features", labels, "--out", tmp_path / "features").status == 0
    outcome = cli("eval", labels, "--features", tmp_path / "features", "--verify")
    assert (outcome.status, "unchecked" in outcome.err) == (0, True)
    assert not (home / "verifiers").exists()


def test_it_is_prepared_only_when_asked_for(video, cli, home):
    assert cli("find", video, SENTENCE).status in (0, 1)
    assert not (home / "verifiers").exists()
    assert "2.0 GB" in " ".join(cli("find", "--help").out.split())


def test_what_cannot_be_verified_is_refused(video, cli):
    like = ("--like", video, "--like-from", 1, "--like-to", 2)
    cli("find", video, *like, "--verify").assert_refused("sentences, not examples")
    cli("eval", "a.csv", "--predictions", "b.jsonl", "--verify").assert_refused("--verify")
    cli("eval", "a.csv", "--bias", "--verify").assert_refused("--verify")
