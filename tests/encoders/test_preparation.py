import json
import os
import shutil
import time

import numpy as np
import pytest

from vidwhen import VidwhenWarning
from vidwhen.encoders.load import encoder_folder, encoder_source, load_encoder
from vidwhen.encoders.siglip.checkpoint import SiglipCheckpoint
from vidwhen.encoders.siglip.prepare import synthetic_picture
from vidwhen.runtime import graph, integrity

PICTURE = synthetic_picture(32, seed=9)


def answers():
    encoder = load_encoder()
    return encoder.info, encoder.embed_text("a dog").tolist(), encoder.embed_frame(PICTURE).tolist()


def is_prepared():
    asked = []
    load_encoder(before=lambda: asked.append(True))
    return not asked


@pytest.fixture
def prepared(tiny, empty_home):
    """A copy of the tests' prepared tiny encoder, to be damaged."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIDWHEN_HOME", str(empty_home.with_name("original")))
        expected, original = answers(), encoder_folder(encoder_source(None))
    return shutil.copytree(original, encoder_folder(encoder_source(None))), expected


def overwrite_half(path):
    """Its size stays as it was, and so does its date where another trace is left."""
    before, content = path.stat(), path.read_bytes()
    half = len(content) // 2
    path.write_bytes(content[:half] + bytes(len(content) - half))
    if os.name == "posix":
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_integer_graph_is_kept_where_it_agrees(tiny, empty_home):
    assert load_encoder().info.precision == "int8"
    assert not list(empty_home.rglob("*float32*"))


def test_the_float_graph_takes_over_where_integers_go_wrong(tiny, empty_home, monkeypatch):
    quantise = graph.quantise

    def faulty(weight):
        levels, steps = quantise(weight)
        return levels[::-1], steps

    monkeypatch.setattr(graph, "quantise", faulty)
    with pytest.warns(VidwhenWarning, match="disagrees"):
        encoder = load_encoder()
    assert encoder.info.precision == "float32"
    assert np.linalg.norm(encoder.embed_text("a dog")) == pytest.approx(1)


def test_neighbouring_integer_weights_cannot_overflow_sixteen_bits():
    weight = np.random.default_rng(0).standard_t(3, (200, 64)).astype("f4")
    levels, steps = graph.quantise(weight)
    assert np.abs(levels.astype(int).reshape(200, -1, 2).sum(axis=2)).max() <= 128
    assert (np.abs(levels * steps[:, None] - weight) <= steps[:, None] * 0.501).all()


def test_a_sentence_too_long_to_read_whole_gets_a_warning(tiny):
    with pytest.warns(VidwhenWarning, match="too long"):
        load_encoder().embed_text("a dog runs and " * 30)


def test_any_damaged_file_is_made_again(prepared):
    folder, expected = prepared
    names = {path.name for path in folder.iterdir()} - {"last-check.txt"}
    assert len(names) == 8
    for name in names:
        overwrite_half(folder / name)
        assert not is_prepared(), name
    (folder / "tokens.npy").unlink()
    assert answers() == expected


def test_damage_that_leaves_no_trace_is_found_within_a_day(prepared, monkeypatch):
    folder, _ = prepared
    today = time.time()
    monkeypatch.setattr(time, "time", lambda: today)
    assert integrity.is_intact(folder)
    monkeypatch.setattr(integrity, "_crc", lambda path: 0)
    assert integrity.is_intact(folder)
    monkeypatch.setattr(time, "time", lambda: today + 86_400)
    assert not integrity.is_intact(folder)


def test_ids_are_those_of_release_0_1(tmp_path):
    assert load_encoder().info.id.startswith("811fd1b2407da56cd565b172a9572984")

    def described(**files):
        for name, content in files.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        checkpoint = SiglipCheckpoint(tmp_path)
        return checkpoint.digest()[:16], checkpoint.variant

    (tmp_path / "model.safetensors").write_bytes((2).to_bytes(8, "little") + b"{}")
    (tmp_path / "spiece.model").write_bytes(b"pieces")
    config = {"model_type": "siglip", "vision_config": {"image_size": 256, "layer_norm_eps": 1e-5}}
    assert described(config=config) == ("3e767e430580b36d", "")
    pixels = {"image_mean": [0.48, 0.45, 0.4], "image_std": [0.26, 0.27, 0.28]}
    plain = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    assert described(processor_config={"image_processor": plain}) == ("3e767e430580b36d", "")
    same, variant = described(processor_config={"image_processor": pixels})
    assert (same, bool(variant)) == ("3e767e430580b36d", True)
    assert described(preprocessor_config=pixels) == ("44a141ed350ac633", "")
