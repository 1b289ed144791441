"""Our towers against the publisher's implementation."""

import io

import numpy as np
import pytest
import sentencepiece

from vidwhen import VidwhenError
from vidwhen.core.progress import silent
from vidwhen.encoders.gemma import prepare
from vidwhen.encoders.gemma.cached import PASSAGE, QUERY, unit
from vidwhen.encoders.gemma.load import load_sound_tower, load_text_tower
from vidwhen.encoders.gemma.sound import RATE, SoundTower
from vidwhen.encoders.gemma.source import VARIABLE, VOCABULARY
from vidwhen.encoders.gemma.text import TextTower

TEXTS = ["a dog barks", "the rain", "dogs bark at the rain all day", "a day"]
COSINES = [0.6525, 0.6782, 0.6578, 0.7313, 0.6592, 0.6727]
TIMES = np.arange(int(1.3 * RATE)) / RATE
CHIRP = (0.2 * np.sin(2 * np.pi * (300 + 900 * TIMES) * TIMES)).astype(np.float32)


@pytest.fixture(scope="module")
def publishers(tmp_path_factory):
    """A tiny checkpoint in which no weight, scale or bound is left at its neutral value."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder, pieces = tmp_path_factory.mktemp("gemma"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS),
        model_writer=pieces,
        model_type="char",
        user_defined_symbols=["<|audio>", "<audio|>"],
        minloglevel=2,
    )
    (folder / VOCABULARY).write_bytes(pieces.getvalue())
    text = {"vocab_size": 64, "hidden_size": 64, "intermediate_size": 96, "embedding_dim": 48}
    text |= {"num_hidden_layers": 2, "layer_types": ["sliding_attention", "full_attention"]}
    text |= {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16}
    text |= {"per_layer_config": {"1": {"head_dim": 32, "num_key_value_heads": 1}}}
    text |= {"hidden_size_per_layer_input": 32, "sliding_window": 512}
    sound = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    sound |= {"subsampling_conv_channels": [128, 2], "output_proj_dims": 40}
    config = transformers.EmbeddingGemma2Config(
        text_config=text, audio_config=sound, vision_config=None, audio_token_id=63
    )
    torch.manual_seed(0)
    model = transformers.EmbeddingGemma2Model(config).eval()
    for name, tensor in model.state_dict().items():
        if name.endswith(("_min", "_max")):
            tensor.uniform_(1.5, 2.5).mul_(-1 if name.endswith("_min") else 1)
        elif tensor.ndim == 1:
            tensor.uniform_(0.5, 1)
        else:
            tensor.normal_(0, tensor[0].numel() ** -0.5)
    model.save_pretrained(folder)

    def embed(ids, **sound):
        with torch.no_grad():
            vector = model(torch.tensor([ids]), **sound).last_hidden_state[0].mean(0).numpy()
        return vector / np.linalg.norm(vector)

    model.audio_tower.layers[0].register_forward_hook(
        lambda _, __, state: setattr(embed, "middle", state[0].numpy())
    )
    return folder, embed, transformers.Gemma4AudioFeatureExtractor()


@pytest.mark.parametrize(("integers", "least"), [(False, 0.99999), (True, 0.99)])
def test_both_towers_agree_with_the_publishers(publishers, tmp_path, monkeypatch, integers, least):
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
