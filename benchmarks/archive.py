"""A large library made from the reels' real vectors, perturbed. It has no media behind it."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA
from vidwhen.core.progress import silent
from vidwhen.core.video import CHUNK_SECONDS, VideoFeatures, VideoInfo
from vidwhen.datasets.read import read_labels
from vidwhen.encoders.load import load_encoder
from vidwhen.features.cache import Chunk
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.features.spec import FeatureSpec
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.encoder import encoder_of
from vidwhen.library.indexing.scan import Entry
from vidwhen.media.time_of_day import Stamps

MINUTES = (1, 2, 3, 9, 15, 30, 60)  # the videos' lengths, in turn
SHIFT, NOISE = 0.35, 0.1  # the lengths of what is added to a whole minute, and to each frame


def real_minutes():
    """The first minute of every test reel."""
    videos = sorted((DATA / "reels/test").glob("*.mp4"))
    encoder, quality = load_encoder(), QUALITIES["balanced"]
    return [encode_video(video, encoder, quality, 0, CHUNK_SECONDS).features for video in videos]


def sentences(count):
    return [example.text for example in read_labels(DATA / "reels/test.csv").examples[:count]]


def perturbed(minute: VideoFeatures, random):
    count, width = minute.vectors.shape
    shift, noise = (random.standard_normal((n, width), np.float32) / width**0.5 for n in (1, count))
    vectors = minute.vectors + SHIFT * shift + NOISE * noise
    return replace(minute, vectors=vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def grow(folder, hours):
    """Until the library in `folder` holds this many hours."""
    with closing(Store(folder, create=True)) as store:
        encoder = encoder_of(store, None, silent, adopt=True)
        spec = FeatureSpec.of(encoder.info, QUALITIES["balanced"])
        catalogue, frames, real = Catalogue(store), Embeddings(store), real_minutes()
        number, seconds = store.rows("SELECT count(*), total(duration) FROM recordings")[0]
        while seconds < 3600 * hours:
            random, minutes = np.random.default_rng(number), MINUTES[number % len(MINUTES)]
            digest = f"{number:064x}"
            info = VideoInfo(60.0 * minutes, 298, 224, 3, "h264", False, False, 0, None)
            with store.writing():
                catalogue.set_recording(digest, info, Stamps(None, None, 0), [])
                path = str(folder / f"{number % 10}/{number}.mp4")
                catalogue.add_file(Entry(path, 1, 0, "0", str(folder), (), ""), digest, [])
                encoding = frames.begin(digest, spec)
                for part in range(minutes):
                    made = perturbed(real[random.integers(len(real))], random)
                    made = replace(made, edges=made.edges + 60 * part, times=made.times + 60 * part)
                    frames.add(encoding, part, Chunk(made, []))
                frames.finish(digest, encoding)
            number, seconds = number + 1, seconds + info.duration
