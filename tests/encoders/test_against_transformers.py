"""Our graphs and tokenizer, held to the publisher's code."""

import os
from string import ascii_lowercase

import numpy as np
import torch
import transformers

from vidwhen.encoders.load import encoder_source, load_encoder
from vidwhen.encoders.siglip import prepare
from vidwhen.encoders.siglip.checkpoint import SiglipCheckpoint
from vidwhen.encoders.siglip.tokenizer import Tokenizer
from vidwhen.encoders.siglip.towers import write_text_graph, write_vision_graph
from vidwhen.runtime.onnx import Session


def unit(output):
    return torch.nn.functional.normalize(output.pooler_output[0], dim=0).numpy()


@torch.no_grad()
def test_the_real_encoder_agrees_with_its_publishers_code(tmp_path):
    folder = encoder_source(None).fetch()
    model, checkpoint = transformers.SiglipModel.from_pretrained(folder), SiglipCheckpoint(folder)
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


@torch.no_grad()
def test_a_folder_saved_by_transformers_5_loads_with_its_own_preprocessing(tiny, tmp_path):
    model = transformers.SiglipModel.from_pretrained(tiny)
    model.save_pretrained(tmp_path)
    letters = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *"▁<>ü", *ascii_lowercase, "do", "dog"]
    tokenizer = transformers.GemmaTokenizer(
        vocab={piece: number for number, piece in enumerate(letters)},
        merges=[("d", "o"), ("do", "g")],
        add_bos_token=False,
        add_eos_token=True,
        padding_side="right",
    )
    processor = {"image_mean": [0.2, 0.5, 0.7], "image_std": [0.2, 0.3, 0.4]}
    pictures = transformers.SiglipImageProcessorPil(size={"height": 32, "width": 32}, **processor)
    transformers.SiglipProcessor(pictures, tokenizer).save_pretrained(tmp_path)
    assert not {"tokenizer.model", "preprocessor_config.json"} & set(os.listdir(tmp_path))

    encoder, picture = load_encoder(tmp_path), prepare.synthetic_picture(32, seed=99)
    expected = unit(model.vision_model(**pictures(picture, return_tensors="pt")))
    assert encoder.embed_frame(picture) @ expected > 0.995
    assert load_encoder(tiny).embed_frame(picture) @ expected < 0.95
    ids = tokenizer("a dog üs", padding="max_length", max_length=32, return_tensors="pt")
    expected = unit(model.text_model(input_ids=ids["input_ids"]))
    assert encoder.embed_text("A dog üs") @ expected > 0.995
    ours = Tokenizer(tmp_path / "tokenizer.json", 32)
    assert ours.pad(ours.pieces("A dog üs")).tolist() == ids["input_ids"][0].tolist()
    assert letters.index("<eos>") not in ours.pieces("a <eos> dog")
