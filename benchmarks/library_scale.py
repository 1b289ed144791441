"""How search grows from 10 to 1,000 hours, and how near its top ten is to an exact scan's.

python -m benchmarks.library_scale FOLDER [HOURS...]
python -m benchmarks.library_scale FOLDER command    (only the command against a warm process)

FOLDER keeps the library as it grows, and needs about 3 GB.
"""

import json
import re
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np

import vidwhen
from benchmarks import archive
from benchmarks.common import VIDWHEN, run
from vidwhen.library.db import maintenance
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.search import Searcher
from vidwhen.search.query import Query

QUERIES = 100


def measure(folder):
    """In a process of its own, so that its peak memory is the search's."""
    with vidwhen.Library(folder) as library:
        first, *rest = archive.sentences(QUERIES + 1)
        library.search(first, 10)
        seconds = []
        for sentence in rest:
            began = time.perf_counter()
            library.search(sentence, 10)
            seconds.append(time.perf_counter() - began)
    # Linux's own count, because getrusage() carries over the peak of the parent.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3
    print(json.dumps([*np.percentile(1000 * np.array(seconds), [50, 95]), peak]))


def command_against_warm(folder):
    """The same searches both ways, each the median of ten."""
    first, *rest = archive.sentences(11)
    with vidwhen.Library(folder) as library:
        warm = []
        for sentence in (first, "a dog", *rest):  # the second search fills the vector index
            began = time.perf_counter()
            library.search(sentence)
            warm.append(time.perf_counter() - began)
        hours = library.status()["seconds"] / 3600
    whole = [run(*VIDWHEN, "search", sentence, "--library", folder).seconds for sentence in rest]
    command, search = np.median(whole), np.median(warm[2:])
    print(
        f"{hours:.0f} hours: {command:.2f} s, and {search:.2f} s warm: {command / search:.1f} times"
    )


def agreement(store):
    """The same search, with every full vector scored in place of the index."""
    indexed, exact, sentences = Searcher(store, None), Searcher(store, None), archive.sentences(50)
    scorer, frames = exact.models().scorer, Embeddings(store)
    query_vectors = np.array([scorer.relevance(sentence).query_vector() for sentence in sentences])
    minutes, best = [], []
    for (encoding,) in store.rows("SELECT id FROM encodings"):
        for number, chunk in frames.chunks(encoding).items():
            minutes.append((encoding, number))
            best.append((chunk.features.vectors @ query_vectors.T).max(axis=0))
    shared = []
    for sentence, scores in zip(sentences, np.array(best).T, strict=True):
        order = [minutes[number] for number in np.argsort(-scores)]
        exact.index_of("picture").ranked_chunks = lambda *_, order=order: iter(order)
        asked = (Query(sentence), Scope(), None, slice(10))
        ours, theirs = (set(searcher.search(*asked)) for searcher in (indexed, exact))
        shared.append(len(ours & theirs) / len(theirs))
    return 100 * np.mean(shared)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    if sys.argv[2:] == ["measure"]:
        sys.exit(measure(folder))
    if sys.argv[2:] == ["command"]:
        archive.grow(folder, 1000)
        sys.exit(command_against_warm(folder))
    print("| hours | frames | median ms | 95th ms | peak MB | command s | MB an hour | same % |")
    for hours in list(map(int, sys.argv[2:])) or (10, 100, 1000):
        archive.grow(folder, hours)
        warm = json.loads(run(sys.executable, "-m", __spec__.name, folder, "measure").output)
        command = run(*VIDWHEN, "search", "a red truck on fire", "--library", folder).seconds
        with closing(Store(folder)) as store:
            status, count = maintenance.status(store), store.setting("next_frame")
            disk = status["bytes"] / 1e6 / (status["seconds"] / 3600)
            cells = [f"{status['seconds'] / 3600:.0f}", f"{count:,}", *(f"{n:.0f}" for n in warm)]
            cells += [f"{command:.1f}", f"{disk:.1f}", f"{agreement(store):.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
