"""The vector indexes that the library could have used, on 100 hours of perturbed real vectors.

pip install lancedb usearch; python -m benchmarks.vector_indexes

Each fetches 768 frames. Recall is the share of the exact best 50 among them.
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks import archive
from vidwhen.encoders.load import load_encoder
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

FETCHED, BEST = 768, 50


def ours(vectors, store):
    vector_index = VectorIndex(store)
    for _ in range(2):  # the second search keeps the codes in memory
        vector_index.nearest(vectors[0], FETCHED)
    return lambda probe: vector_index.nearest(probe, FETCHED), vectors.shape[1] / 4


def usearch_graph(vectors, store):
    from usearch.index import Index

    index = Index(ndim=vectors.shape[1], metric="cos", dtype="i8")
    index.add(np.arange(len(vectors)), vectors)
    return lambda probe: index.search(probe, FETCHED).keys, index.serialized_length / len(vectors)


def lancedb_ivf_pq(vectors, store):
    import lancedb
    import pyarrow

    column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    rows = pyarrow.table({"id": np.arange(len(vectors)), "vector": column})
    table = lancedb.connect(store.folder / "lance").create_table("frames", rows)
    table.create_index(metric="dot", num_sub_vectors=96)
    size = sum(p.stat().st_size for p in store.folder.glob("lance/*/_indices/*/*"))

    def search(probe):
        asked = table.search(probe).distance_type("dot").select(["id", "_distance"])
        return asked.limit(FETCHED).to_arrow()["id"].to_numpy()

    return search, size / len(vectors)


def exact(vectors, store):
    return lambda probe: np.argpartition(-(vectors @ probe), FETCHED)[:FETCHED], vectors[0].nbytes


if __name__ == "__main__":
    scorer = ZeroShotLocalizer(load_encoder())
    probes = [scorer.relevance(sentence).query_vector() for sentence in archive.sentences(60)]
    probes = [probe / np.linalg.norm(probe) for probe in probes]
    with tempfile.TemporaryDirectory() as folder:
        archive.grow(Path(folder), 100)
        with closing(Store(Path(folder))) as store:
            _, vectors = Embeddings(store).vectors(np.arange(store.setting("next_frame")))
            truths = [set(np.argsort(-(vectors @ probe))[:BEST]) for probe in probes]
            print(f"| {len(vectors):,} frames | build s | query ms | bytes a frame | recall % |")
            for build in (ours, usearch_graph, lancedb_ivf_pq, exact):
                began = time.perf_counter()
                search, size = build(vectors, store)
                built = time.perf_counter()
                found = [search(probe) for probe in probes]
                each = 1000 * (time.perf_counter() - built) / len(probes)
                recall = np.mean(
                    [len(t & set(f)) / BEST for t, f in zip(truths, found, strict=True)]
                )
                cells = f"{built - began:.1f} | {each:.1f} | {size:.0f} | {100 * recall:.1f}"
                print(f"| {build.__name__} | {cells} |", flush=True)
