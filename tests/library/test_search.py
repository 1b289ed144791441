import os
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

import vidwhen
from tests.videos import BLUE, RED, add_tracks, card, write_cards
from vidwhen.core.errors import collecting_warnings
from vidwhen.core.video import VideoFeatures, VideoInfo
from vidwhen.features.cache import Chunk
from vidwhen.features.quality import QUALITIES
from vidwhen.features.spec import PIPELINE, FeatureSpec
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.codes import code
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.media.time_of_day import Stamps
from vidwhen.search.select import Ranking

FAST = FeatureSpec("any", "any", QUALITIES["fast"], PIPELINE)


def where(moment):
    return os.path.basename(moment.video), round(moment.start), round(moment.end)


def test_the_real_encoder_finds_the_file_and_the_seconds(footage, library, cli, tmp_path):
    write_cards(footage / "again.mp4", 30, [(20, 26, RED)], rate=4)
    library.index(footage)
    red, green = (library.search(f"a plain {name} screen") for name in ("red", "green"))
    assert {where(moment) for moment in red[:2]} == {("red.mp4", 5, 10), ("again.mp4", 20, 26)}
    assert where(green[0]) == ("long.mkv", 237, 244) and green[0].found  # across two tiles
    assert where(green[1]) != where(green[0])
    own = library.search("a plain red screen", folder=footage / "red.mp4", top=3)
    assert own == vidwhen.find(footage / "red.mp4", "a plain red screen", top=3)

    absent = cli("search", "a dog jumps into a lake", "--library", library.folder, "--json")
    assert (absent.status, absent.json["found"]) == (1, False) and absent.json["moments"]

    assert where(library.search(like=own[0])[0]) == ("again.mp4", 20, 26)
    Image.fromarray(card(BLUE)).save(tmp_path / "blue.png")
    assert where(library.search(like=tmp_path / "blue.png")[0]) == ("blue.MP4", 12, 17)

    asked = "a screen of one bright colour"
    every, rest = (
        {where(moment) for moment in library.search(asked, 8, without=phrase)}
        for phrase in (None, "a plain red screen")
    )
    assert ("red.mp4", 5, 10) in every - rest and ("blue.MP4", 12, 17) in rest


def test_pages_neither_repeat_nor_skip(tmp_path, library, tiny, cli):
    colours = np.random.default_rng(0).integers(255, size=(400, 3))
    events = [(10 * number, 10 * number + 10, colour) for number, colour in enumerate(colours)]
    library.index(write_cards(tmp_path / "long.mp4", 4000, events, rate=1))
    whole = library.search("a red car", 35)
    assert len(set(whole)) == 35 and whole == sorted(whole, key=lambda moment: -moment.score)
    flags = ("--library", library.folder, "--top", 7, "--json")
    pages = [cli("search", "a red car", *flags, "--page", n).json["moments"] for n in range(1, 6)]
    assert [vidwhen.Moment(**moment) for page in pages for moment in page] == whole


def test_filters_by_folder_and_by_the_day_of_recording(footage, library, tiny, tmp_path, cli):
    source = write_cards(tmp_path / "source.mp4", 5, [])
    (footage / "day 22").mkdir()
    add_tracks(source, footage / "day 22/old.mp4", tags={"creation_time": "2019-05-04T12:00:00Z"})
    os.utime(footage / "day 2/blue.MP4", (0, datetime(2021, 3, 1, 12).timestamp()))
    library.index(footage)
    library.set_recorded_at(footage / "red.mp4", "2021-03-01 23:59")
    days = footage / "day 2", footage / "red.mp4"

    def names(**filters):
        with collecting_warnings():
            return {where(moment)[0] for moment in library.search("anything", 100, **filters)}

    assert names(folder=footage / "day 2") == {"blue.MP4", "long.mkv"}
    assert names(until="2020/1/1") == {"old.mp4"}
    assert names(since="2021-03-01", until="2021-03-01") == {"red.mp4"}
    assert names(since="2021-03-02", folder=footage / "day 22") == set()
    with collecting_warnings():
        left_out = [library.search("a card", since="2021-03-01", folder=f).undated for f in days]
    assert left_out == [2, 0]
    base = ("search", "a dog", "--library", library.folder)
    cli(*base, "--since", "03/04/2026").assert_refused("year, month and day")
    cli(*base, "--folder", tmp_path / "typo").assert_refused("nothing there")
    cli(*base, "--like", source).assert_refused("either")


def test_the_index_agrees_with_an_exact_scan_as_the_library_grows(tmp_path):
    random, vectors = np.random.default_rng(0), []
    with closing(Store(tmp_path, create=True)) as store:
        frames, vector_index = Embeddings(store), VectorIndex(store)
        info = VideoInfo(60, 2, 2, 25, "h264", False, False, 0, None)
        for encoding in range(1, 5):
            with store.writing():
                Catalogue(store).set_recording(str(encoding), info, Stamps(None, None, 0), [])
                frames.begin(str(encoding), FAST)
                for minute in range(120):
                    own = random.normal(size=(50, 128)) + 1
                    own = np.float32(np.float16(own / np.linalg.norm(own, axis=1, keepdims=True)))
                    part = VideoFeatures(np.arange(51.0), np.arange(50.0), own, np.zeros(50))
                    frames.add(encoding, minute, Chunk(part, []))
                    vectors.append(own)
            probe = np.float32(random.normal(size=128))
            order = np.argsort(-(np.array(vectors) @ probe).max(axis=1))
            exact = [(1 + number // 120, number % 120) for number in order]
            given = list(vector_index.ranked_chunks(probe, None))
            assert given[:15] == exact[:15] and sorted(given) == sorted(exact)
            assert next(vector_index.ranked_chunks(probe, [1])) == next(
                own for own in exact if own[0] == 1
            )


def test_a_video_can_hold_two_streams_of_embeddings(footage, library, tiny):
    library.index(footage / "red.mp4")
    before, digest = library.search("anything"), library.recordings()[0].digest
    narrow = VideoFeatures(np.array([0.0, 20]), np.zeros(1), np.eye(1, 8, dtype="f4"), np.zeros(1))
    with closing(Store(library.folder)) as store:
        sound = Embeddings(store, "sound")
        sound.add(encoding := sound.begin(digest, FAST), 0, Chunk(narrow, []))
        sound.finish(digest, encoding)
        assert library.search("anything") == before
        assert library.index(footage / "red.mp4", quality="best")["indexed"] == 1
        library.prune()
        assert np.array_equal(sound.between(digest, (0, 20)).vectors, narrow.vectors)
        index = VectorIndex(store, "sound")
        assert list(index.ranked_chunks(narrow.vectors[0], None)) == [(encoding, 0)]


def test_codes_are_those_of_format_one():
    vector = np.float32(np.sin(np.arange(16)) / np.linalg.norm(np.sin(np.arange(16))))
    assert code(vector[None]).tolist() == [[69, 228, 121, 221]]


def test_a_ranking_that_was_broken_off_starts_again_for_whoever_holds_it():
    faults = [KeyboardInterrupt]

    def search():
        yield "first"
        if faults:
            raise faults.pop()
        yield "second"

    ranking = Ranking(search)
    with pytest.raises(KeyboardInterrupt):
        list(ranking)
    assert list(ranking) == ["first", "second"]
