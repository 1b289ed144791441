"""Our towers against the publisher's implementation."""

import numpy as np
import pytest

from tests.encoders.tiny_gemma import TEXTS, write_tiny_gemma
from vidwhen import VidwhenError
from vidwhen.core.progress import silent
from vidwhen.encoders.gemma import prepare
from vidwhen.encoders.gemma.cached import PASSAGE, QUERY, unit
from vidwhen.encoders.gemma.load import load_picture_tower, load_sound_tower, load_text_tower
from vidwhen.encoders.gemma.picture import PictureTower
from vidwhen.encoders.gemma.sound import RATE, SoundTower
from vidwhen.encoders.gemma.source import VARIABLE
from vidwhen.encoders.gemma.text import TextTower

COSINES = [0.6525, 0.6782, 0.6578, 0.7313, 0.6592, 0.6727]
PICTURE_COSINES = [0.8329, 0.6702]
TIMES = np.arange(int(1.3 * RATE)) / RATE
CHIRP = (0.2 * np.sin(2 * np.pi * (300 + 900 * TIMES) * TIMES)).astype(np.float32)


@pytest.fixture(scope="module")
def publishers(tmp_path_factory):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    model = write_tiny_gemma(folder := tmp_path_factory.mktemp("gemma"))

    def embed(ids, **sound):
        with torch.no_grad():
            vector = model(torch.tensor([ids]), **sound).last_hidden_state[0].mean(0).numpy()
        return vector / np.linalg.norm(vector)

    model.audio_tower.layers[0].register_forward_hook(
        lambda _, __, state: setattr(embed, "middle", state[0].numpy())
    )
    return folder, embed, transformers.Gemma4AudioFeatureExtractor()


@pytest.mark.parametrize(("integers", "least"), [(False, 0.99999), (True, 0.99)])
def test_the_text_and_sound_towers_agree_with_the_publishers(
    publishers, tmp_path, monkeypatch, integers, least
):
    checkpoint, expected, extract = publishers
    assert prepare._integers_work(tmp_path / "trial.onnx")
    monkeypatch.setattr(prepare, "_integers_work", lambda _: integers)
    for name, write in (("text", prepare.prepare_text), ("sound", prepare.prepare_sound)):
        (tmp_path / name).mkdir()
        write(checkpoint, tmp_path / name, silent)
    text = TextTower(tmp_path / "text")
    for sentence, vector in zip(TEXTS, text.embed(TEXTS), strict=True):
        assert vector @ expected(text.token_ids(sentence)) > least

    sound, ids = SoundTower(tmp_path / "sound", text), text.pieces.piece_to_id
    for samples in (CHIRP, CHIRP[:3333]):
        features = extract([samples], return_tensors="pt")
        heard = [63] * len(features["input_features_mask"][0].nonzero()[::4])
        marked = [ids("<s>"), ids("<|audio>"), *heard, ids("<audio|>"), ids("</s>")]
        tokens, timbre = sound.hear(samples)
        assert sound.embed(tokens) @ expected(marked, **features) > least
        assert unit(timbre.ravel()) @ unit(expected.middle[: len(timbre)].ravel()) > least


@pytest.mark.parametrize(("integers", "least"), [(False, 0.99999), (True, 0.99)])
def test_the_picture_tower_agrees_with_the_publishers(
    publishers, tmp_path, monkeypatch, integers, least
):
    checkpoint, expected, _ = publishers
    monkeypatch.setattr(prepare, "_integers_work", lambda _: integers)
    for name, write in (("text", prepare.prepare_text), ("picture", prepare.prepare_picture)):
        (tmp_path / name).mkdir()
        write(checkpoint, tmp_path / name, silent)
    tower = PictureTower(tmp_path / "picture", TextTower(tmp_path / "text"))
    process = pytest.importorskip("transformers").Gemma4ImageProcessorPil(
        max_soft_tokens=70, do_resize=False
    )
    ids = tower.text.pieces.piece_to_id
    for rows, columns in ((2, 3), (4, 1)):
        pixels = np.random.default_rng(0).integers(
            256, size=(48 * rows, 48 * columns, 3), dtype="u1"
        )
        seen = process([pixels], return_tensors="pt")
        del seen["num_soft_tokens_per_image"]
        marked = [ids("<s>"), ids("<|image>"), *[62] * rows * columns, ids("<image|>"), ids("</s>")]
        assert tower.embed(pixels) @ expected(marked, **seen) > least


def test_the_real_picture_tower_gives_what_the_publishers_does():
    """The cosines are from transformers, in float32."""
    tower, pixels = load_picture_tower(), np.full((144, 192, 3), 255, np.uint8)
    pixels[40:100, 30:90] = 200, 30, 30
    texts = tower.text.embed([QUERY + "a red square", QUERY + "a green circle"])
    assert texts @ tower.embed(pixels) == pytest.approx(PICTURE_COSINES, abs=0.01)


def test_the_real_towers_give_what_the_publishers_do():
    """The cosines are from transformers, in float32."""
    sound = load_sound_tower()
    texts = [QUERY + "a rising electronic tone", QUERY + "rain", PASSAGE + "It poured all night."]
    vectors = np.vstack([sound.text.embed(texts), sound.embed(sound.hear(CHIRP).tokens)])
    assert (vectors @ vectors.T)[np.triu_indices(4, 1)] == pytest.approx(COSINES, abs=0.01)


def test_a_checkpoint_of_another_kind_is_refused(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "model.safetensors").write_bytes(b"\2" + bytes(7) + b"{}")
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    with pytest.raises(VidwhenError, match=r"another kind of model.*EmbeddingGemma 2"):
        load_text_tower()
