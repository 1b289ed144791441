"""Every reader that we wrote, given damaged files: a result or a clear error, and nothing else."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

from tests.datasets import test_tools as tools
from tests.library.test_speech import ASS, SRT, VTT
from vidwhen import VidwhenError
from vidwhen.core.timeparse import parse_day, parse_time
from vidwhen.datasets.labels import Example, Labels
from vidwhen.datasets.read import read_labels
from vidwhen.datasets.sentences import read_sentences
from vidwhen.evaluation.predictions import read_predictions
from vidwhen.speech.subtitles import read_subtitles
from vidwhen.training.config import read_layer
from vidwhen.training.recipes import choose_config

ROUNDS = int(os.environ.get("VIDWHEN_FUZZ_ROUNDS", "150"))
FIXTURES = Path(__file__).parent / "fixtures"
ODD = [None, True, -1, 0, 0.5, 1e308, 10**30, 10**400, float("nan"), "", "x", "\0", "\ud800"]
ODD += [[], {}, [[]], [None, None], {"a": 1}, "../a"]
SCRAPS = [*b'",;\t\n\r{}[]:-#\0\xff', *b"0123456789"]
WORDS = [b"nan", b"1e999", b"9" * 5000, b"\xef\xbb\xbf", b"-->", b"-1", b"\xd9\xa3", b"\xc2\xb2"]


def labels(path):
    return read_labels(path, skip_bad_rows=True)


def predictions(path):
    return read_predictions(path, Labels(path, "", [Example("a", "a dog", ((1, 2),), "row 1")]))


def config(path):
    return choose_config(100, read_layer(path))


SPAN = {"video": "a", "start": 1, "end": 2.5, "text": "a dog", "duration": 9}
CAPTIONS = {"timestamps": [[1, 2]], "sentences": ["a dog"]}
DETR = {"qid": 1, "query": "a dog", "vid": "a"}
RECIPE = {"duration": 9, "subset": "training", "recipe_type": "101"}
RECIPE |= {"annotations": [{"segment": [1, 2], "id": 0, "sentence": "fry it"}]}
SEEDS = {
    "labels.csv": (
        labels,
        'video,start,end,text,scene\na,0:01,2.5,"a, dog",x\nb,3,4,a cat,y\n',
    ),
    "labels.jsonl": (labels, SPAN),
    "boris.csv": (labels, tools.AGGREGATED),
    "boris.tsv": (labels, tools.TABULAR),
    "elan.txt": (labels, tools.MEDIA + tools.BY_ROW),
    "elan.csv": (labels, tools.BY_COLUMN),
    "elan.eaf": (labels, tools.EAF),
    "studio.json": (labels, [tools.task(*tools.REGIONS, {"ranges": [SPAN]}, fps=24)]),
    "sta.txt": (labels, "AB 1.0 2.5##a dog\nCD 3 4##a cat\n"),
    "activitynet.json": (labels, {"v_a": CAPTIONS | {"duration": 9}}),
    "cd.json": (labels, {"a": CAPTIONS | {"video_duration": 9, "framestamps": [[1, 2]]}}),
    "tacos.json": (labels, {"a.avi": CAPTIONS | {"fps": 29.4, "num_frames": 99}}),
    "youcook2.json": (labels, {"database": {"a": RECIPE}}),
    "highlights.jsonl": (labels, DETR | {"duration": 9, "relevant_windows": [[1, 2]]}),
    "ours.jsonl": (predictions, SPAN | {"moments": [{"start": 1, "end": 2, "score": 0.5}]}),
    "detr.jsonl": (predictions, DETR | {"pred_relevant_windows": [[1, 2, 0.5]]}),
    "sentences.txt": (read_sentences, "a dog\na cat\n"),
    "a.srt": (read_subtitles, SRT),
    "a.vtt": (read_subtitles, VTT),
    "a.ass": (read_subtitles, ASS),
    "config.toml": (config, 'epochs = 3\nmethods = ["debias"]\n[options.debias]\nshare = "all"\n'),
    "config.json": (
        config,
        {"epochs": 3, "backbone": "dtsg", "batch": 8, "weight_decay": 1, "methods": ["mmd"]}
        | {"preset": None, "options": {"mmd": {"weight": 1}}},
    ),
}


def scramble(data, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        new = chance.choice([b"", bytes([chance.choice(SCRAPS)]), chance.choice(WORDS), data[at:]])
        data = data[:at] + new + data[at + chance.choice([0, 1, 1, 5, 1000]) :]
    return data


def twist(value, chance):
    """JSON with one value replaced or left out."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return chance.choice(ODD)
    copy, key = (
        value.copy(),
        chance.choice(list(value) if isinstance(value, dict) else range(len(value))),
    )
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = twist(value[key], chance)
    return copy


def damaged(seed, chance):
    if isinstance(seed, str):
        return scramble(seed.encode(), chance)
    if chance.random() < 0.25:
        return scramble(json.dumps(seed).encode(), chance)
    return json.dumps(twist(seed, chance)).encode()


@pytest.mark.filterwarnings("ignore::vidwhen.VidwhenWarning", "ignore::RuntimeWarning:pysubs2")
@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_gives_a_result_or_a_clear_error(name, tmp_path):
    (read, seed), chance, path = SEEDS[name], random.Random(0), tmp_path / name
    path.write_text(seed if isinstance(seed, str) else json.dumps(seed), "utf-8")
    assert read(path)
    faults, still_read = {}, 0
    for _ in range(ROUNDS):
        path.write_bytes(data := damaged(seed, chance))
        try:
            still_read += bool(read(path))
        except VidwhenError:
            continue
        except Exception as error:
            faults[repr(error)[:60]] = data[:300]
    assert faults == {}
    # Refusing everything would pass too. In a file of rows, damage should cost only its row.
    has_rows = not name.endswith((".json", ".jsonl", ".toml", ".eaf"))
    assert still_read > ROUNDS * (0.3 if has_rows else 0.01)


def test_a_time_or_a_day_is_read_or_refused():
    chance = random.Random(0)
    for seed in ("1:02:03.4", "1h 2m 3s", "1,234.5", "2026-03-01") * ROUNDS:
        text = scramble(seed.encode(), chance).decode(errors="replace")
        with suppress(ValueError):
            assert 0 <= parse_time(text) <= 1e7
        with suppress(ValueError):
            assert str(parse_day(text).year) in re.sub(r"\d", lambda d: str(int(d[0])), text)


@pytest.mark.parametrize(
    ("fixture", "manifest", "flags"),
    [
        ("features-model-v1", "model/manifest.json", "--model model --features features.npz"),
        ("features-v1", "features.json", "--features ."),
    ],
)
def test_a_damaged_manifest_gives_a_result_or_a_clear_error(
    fixture, manifest, flags, tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(FIXTURES / fixture, tmp_path / "own"))
    seed, chance, faults = json.loads(Path(manifest).read_text()), random.Random(0), set()
    for _ in range(ROUNDS // 2):
        Path(manifest).write_bytes(damaged(seed, chance))
        with warnings.catch_warnings(action="ignore"):
            outcome = cli("predict", "labels.csv", "--out", "out.jsonl", *flags.split())
        if "unexpected" in outcome.err or "out of memory" in outcome.err:
            faults.add(outcome.err[-200:])
    assert not faults, "".join(faults)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_past_each_limit_the_refusal_needs_little_memory(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(8 << 30)
    (tmp_path / "deep.json").write_text("[" * 1_000_000)
    (tmp_path / "rows.csv").write_text("video,start,end,text\n" + "a,1,2,b\n" * 2_000_001)
    (tmp_path / "wide.csv").write_text("video,start,end,text\na,1,2," + "b" * 20_000_000)
    (tmp_path / "many.txt").write_text("a\n" * 100_001)
    script = """
import pathlib, resource, sys
from vidwhen import VidwhenError
from vidwhen.datasets.read import read_labels
from vidwhen.datasets.sentences import read_sentences
from vidwhen.speech.subtitles import read_subtitles
resource.setrlimit(resource.RLIMIT_DATA, (700 << 20,) * 2)
jobs = [(read_labels, name) for name in ("huge.csv", "deep.json", "rows.csv", "wide.csv")]
for read, name in [*jobs, (read_sentences, "many.txt"), (read_subtitles, "huge.csv")]:
    try:
        read(pathlib.Path(name))
    except VidwhenError:
        continue
    sys.exit(f"{name} was read")
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment).returncode
        == 0
    )
