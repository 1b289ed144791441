"""Videos whose tracks are made up, so that counts can be checked with no model."""

import zlib
from dataclasses import dataclass, field, replace

import numpy as np

from tests.videos import card, write_video
from vidwhen.core.boxes import as_boxes
from vidwhen.core.track import Track, Tracks
from vidwhen.encoders.base import EncoderInfo

WIDTH = 512
FILLERS = {"a", "an", "the", "photo", "of", "in", "clothes"}
FILLERS |= {"blurry", "low", "resolution", "seen", "from", "above"}


def meaning_of(text):
    """Words are nearly at right angles to each other, and a text is the sum of its own."""
    words = [word for word in text.lower().replace(",", "").split() if word not in FILLERS] or [""]
    total = sum(np.random.default_rng(zlib.crc32(w.encode())).normal(size=WIDTH) for w in words)
    return np.float32(total / np.linalg.norm(total))


class WordEncoder:
    info = EncoderInfo("words", "words", "float32", 16, WIDTH)
    embed_text = staticmethod(meaning_of)


def thing(looks, *places, size=0.1, name="", individual=None, moves=True):
    """Each place is a time, and the x and y of its middle."""
    times, middles = np.array(places, float)[:, 0], np.array(places, float)[:, 1:]
    boxes = as_boxes(np.hstack([middles - size / 2, middles + size / 2]))
    crops = np.float16([meaning_of(looks)])
    about = (name, 0.9 * bool(name), moves, times[:1], boxes[:1], crops, crops[:0])
    return Track(0, individual, times, boxes, *about)


def passing(looks, start, end, y=0.5, leftwards=False, **more):
    """It is in the middle of the picture halfway through."""
    return thing(looks, (start, 0.1 + 0.8 * leftwards, y), (end, 0.9 - 0.8 * leftwards, y), **more)


@dataclass
class Stage:
    folder: object
    tracks: dict = field(default_factory=dict)

    def video(self, name, seconds, *things, **flaws):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shade = 40 + 7 * len(self.tracks)  # no two are copies
        write_video(path, seconds, lambda time: card((shade, 90, 90), (64, 48)), rate=2)
        numbered = (
            replace(each, id=number, individual=each.individual or number)
            for number, each in enumerate(sorted(things, key=lambda each: each.start), 1)
        )
        self.tracks[path.name] = Tracks(tuple(numbered), 0, seconds, **flaws)
        return path

    def track_video(self, path, encoder, start, end, progress):
        whole = self.tracks[path.name]
        kept = (each for each in whole.tracks if start <= each.start and each.end <= end)
        return replace(whole, tracks=tuple(kept), start=start, end=end)


def set_stage(tmp_path, monkeypatch):
    stage = Stage(tmp_path / "footage")
    for name, stand_in in {
        "track_video": stage.track_video,
        "_stored_tracks": lambda *_: None,
        "untracked_seconds": lambda *_: 0,
        "load_encoder": lambda *_: WordEncoder(),
        "encoder_of": lambda *_: WordEncoder(),
    }.items():
        monkeypatch.setattr(f"vidwhen.api.footage.{name}", stand_in)
    return stage
