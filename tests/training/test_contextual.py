import numpy as np
import pytest

from tests.made_data import MadeData
from vidwhen import VidwhenError
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.trained.load import open_model
from vidwhen.training.config import make_config
from vidwhen.training.train import prepare, train_model


def test_a_word_depends_on_its_sentence_and_keeps_its_place():
    encoder = load_encoder(None)
    words = ["a", "unmistakably", "red", "door", "opens"]
    first, second = (encoder.embed_in_context(own) for own in (words, [*words[:4], "closes"]))
    alike = np.corrcoef(first - first.mean(0), second - second.mean(0))[:5, 5:]
    assert alike[:4].argmax(1).tolist() == [0, 1, 2, 3]
    assert np.diag(alike).argmin() == 4
    assert not np.allclose(first[3], second[3], atol=0.01)
    long = encoder.embed_in_context(["door"] * 80)
    assert long.any(axis=1).tolist() == [True] * 63 + [False] * 17
    assert not encoder.embed_in_context([""]).any()


def test_a_saved_model_reads_sentences_as_its_training_did(tmp_path):
    made = MadeData(tmp_path / "data")
    job = made.job(made.plain("train.csv", 6), glove=None, contextual=True, epochs=0)
    train_model(job, tmp_path / "model")
    with prepare(job) as ready:
        dataset = ready.loader.dataset
        text, trained_on = dataset.samples[3].example.text, dataset.query(np.array([3]))["words"][0]
    used = open_model(tmp_path / "model").query_arrays(text)["words"][:5]
    assert np.array_equal(used, trained_on)
    assert np.array_equal(used, load_encoder(None).embed_in_context(text.split()))


def test_glove_has_no_context():
    with pytest.raises(VidwhenError, match="contextual"):
        make_config({"contextual": True, "glove": "glove.txt"})
