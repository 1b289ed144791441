"""A tiny SigLIP checkpoint with random weights, written without torch."""

import json

import numpy as np
import sentencepiece
from safetensors.numpy import save_file

from vidwhen.localize.zero_shot.query_bank import bank_sentences

WIDTH, INNER, LAYERS, PIECES, LENGTH, SIDE, PATCH = 64, 128, 2, 500, 32, 32, 8


def write_tiny_checkpoint(folder):
    with (folder / "tokenizer.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(bank_sentences()),
            model_writer=file,
            vocab_size=PIECES,
            byte_fallback=True,
            pad_id=3,
            minloglevel=2,
        )
    tower = {"hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": 2}
    tower |= {"num_hidden_layers": LAYERS}
    config = {
        "model_type": "siglip",
        "text_config": tower | {"vocab_size": PIECES, "max_position_embeddings": LENGTH},
        "vision_config": tower | {"image_size": SIDE, "patch_size": PATCH},
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file(tiny_weights(), folder / "model.safetensors", metadata={"format": "pt"})


def tiny_weights():
    random = np.random.default_rng(0)
    weights = {"logit_scale": np.zeros(1), "logit_bias": np.zeros(1)}

    def matrix(name, *shape):
        weights[name] = random.normal(0, np.prod(shape[1:]) ** -0.5, shape)

    def linear(stem, *shape):
        matrix(f"{stem}weight", *shape)
        weights[f"{stem}bias"] = np.zeros(shape[0])

    def norm(name):
        weights[f"{name}.weight"], weights[f"{name}.bias"] = np.ones(WIDTH), np.zeros(WIDTH)

    def mlp(name):
        linear(f"{name}.mlp.fc1.", INNER, WIDTH)
        linear(f"{name}.mlp.fc2.", WIDTH, INNER)

    for tower, places in (("text_model", LENGTH), ("vision_model", (SIDE // PATCH) ** 2)):
        matrix(f"{tower}.embeddings.position_embedding.weight", places, WIDTH)
        for block in (f"{tower}.encoder.layers.{layer}" for layer in range(LAYERS)):
            for part in ("q", "k", "v", "out"):
                linear(f"{block}.self_attn.{part}_proj.", WIDTH, WIDTH)
            norm(f"{block}.layer_norm1")
            norm(f"{block}.layer_norm2")
            mlp(block)
    matrix("text_model.embeddings.token_embedding.weight", PIECES, WIDTH)
    norm("text_model.final_layer_norm")
    linear("text_model.head.", WIDTH, WIDTH)
    linear("vision_model.embeddings.patch_embedding.", WIDTH, 3, PATCH, PATCH)
    norm("vision_model.post_layernorm")
    matrix("vision_model.head.probe", 1, 1, WIDTH)
    linear("vision_model.head.attention.in_proj_", 3 * WIDTH, WIDTH)
    linear("vision_model.head.attention.out_proj.", WIDTH, WIDTH)
    norm("vision_model.head.layernorm")
    mlp("vision_model.head")
    return {name: weight.astype(np.float32) for name, weight in weights.items()}
