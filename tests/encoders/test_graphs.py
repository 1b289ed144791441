import numpy as np
import pytest
import torch
import transformers

from vidwhen import VidwhenWarning
from vidwhen.encoders.load import encoder_source, load_encoder
from vidwhen.encoders.siglip import prepare
from vidwhen.encoders.siglip.checkpoint import Checkpoint
from vidwhen.encoders.siglip.towers import write_text_graph, write_vision_graph
from vidwhen.runtime import graph
from vidwhen.runtime.onnx import Session


def unit(output):
    return torch.nn.functional.normalize(output.pooler_output[0], dim=0).numpy()


@torch.no_grad()
def test_the_real_encoder_agrees_with_its_publishers_code(tmp_path):
    folder = encoder_source(None).fetch()
    model, checkpoint = transformers.SiglipModel.from_pretrained(folder), Checkpoint(folder)
    source, prepared = encoder_source(None), load_encoder()
    tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, revision=source.revision)

    picture = prepare.synthetic_picture(224, seed=99)
    pixels = torch.from_numpy(picture).permute(2, 0, 1)[None] / 127.5 - 1
    expected = unit(model.vision_model(pixel_values=pixels))
    write_vision_graph(checkpoint, tmp_path / "v.onnx", quantised=False)
    exact = Session(tmp_path / "v.onnx").unit_vector(pixels=picture, merged=np.zeros(1, "f4"))
    assert np.allclose(exact, expected, atol=1e-4)
    assert prepared.embed_frame(picture) @ expected > 0.99
    assert 0.85 < prepared.embed_frame(picture, merged=0.2) @ expected < 0.999

    write_text_graph(checkpoint, tmp_path / "t.onnx", quantised=False)
    session = Session(tmp_path / "t.onnx")
    for sentence in ("A dog jumps into a lake.", "ein Hund läuft über 2 Brücken 🐕"):
        ids = tokenizer(sentence.lower(), padding="max_length", max_length=64, return_tensors="pt")
        expected = unit(model.text_model(input_ids=ids["input_ids"]))
        rows = model.text_model.embeddings.token_embedding(ids["input_ids"][0]).numpy()
        assert np.allclose(session.unit_vector(tokens=rows), expected, atol=1e-4)
        assert prepared.embed_text(sentence) @ expected > 0.995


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


def test_a_damaged_preparation_is_made_again(tiny, empty_home):
    before = load_encoder().embed_text("a dog")
    (table,) = empty_home.rglob("tokens.npy")
    table.write_bytes(b"")
    assert np.array_equal(load_encoder().embed_text("a dog"), before)


def test_a_sentence_too_long_to_read_whole_gets_a_warning(tiny):
    with pytest.warns(VidwhenWarning, match="too long"):
        load_encoder().embed_text("a dog runs and " * 30)
