import pytest
import tokenizers

from vidwhen.encoders.siglip.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("marks", "ids"),
    [(["<pad>", "<eos>"], [3, 4, 5, 1, 0, 0]), (["<pad>", "</s>"], [3, 4, 1, 1, 1, 1])],
    ids=["SigLIP 2", "SigLIP"],
)
def test_a_vocabulary_in_json_is_ended_and_padded_as_its_family_is(tmp_path, marks, ids):
    pieces = [*marks, "<unk>", "a", "dog", "!"]
    model = tokenizers.models.WordLevel({own: n for n, own in enumerate(pieces)}, "<unk>")
    saved = tokenizers.Tokenizer(model)
    saved.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    saved.add_special_tokens(marks)
    saved.enable_padding(length=9)
    saved.save(str(tmp_path / "tokenizer.json"))
    tokenizer = Tokenizer(tmp_path / "tokenizer.json", 6)
    assert tokenizer.pad(tokenizer.pieces("A dog!")).tolist() == ids
    assert all(map(tokenizer.is_unknown, tokenizer.pieces(f"cat {marks[1]}")))
