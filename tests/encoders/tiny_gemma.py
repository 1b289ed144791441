import io

import pytest
import sentencepiece

from vidwhen.encoders.gemma.source import VOCABULARY

TEXTS = ["a dog barks", "the rain", "dogs bark at the rain all day", "a day"]


def write_tiny_gemma(folder):
    """No weight, scale or bound is left at its neutral value. Returns the publisher's model."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS),
        model_writer=pieces,
        model_type="char",
        user_defined_symbols=["<|audio>", "<audio|>", "<|image>", "<image|>"],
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
    picture = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "head_dim": 16}
    picture |= {"num_attention_heads": 4, "num_key_value_heads": 4, "position_embedding_size": 96}
    config = transformers.EmbeddingGemma2Config(
        text_config=text,
        audio_config=sound,
        vision_config=picture,
        audio_token_id=63,
        image_token_id=62,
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
    return model
