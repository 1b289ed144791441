"""A tiny SmolVLM checkpoint with random weights, written without torch."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tests import checkpoints as siglip

WIDTH, HEADS, GROUPS, HEAD_WIDTH, INNER, LAYERS, SCALE_FACTOR = 96, 6, 2, 16, 64, 3, 2
SPECIAL = ["<|im_start|>", "<fake_token_around_image>", "<global-img>", "<image>"]
SPECIAL += ["<end_of_utterance>"]


def write_tiny_verifier(folder):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(
        ["User: Is it true that it shows a dog? Assistant: Yes No"], trainer
    )
    tokenizer.save(str(folder / "tokenizer.json"))

    vision = {"hidden_size": siglip.WIDTH, "intermediate_size": siglip.INNER}
    vision |= {"num_attention_heads": 2, "num_hidden_layers": siglip.LAYERS}
    vision |= {"image_size": siglip.SIDE, "patch_size": siglip.PATCH}
    text = {"model_type": "llama", "hidden_size": WIDTH, "intermediate_size": INNER}
    text |= {"num_attention_heads": HEADS, "num_key_value_heads": GROUPS, "head_dim": HEAD_WIDTH}
    text |= {"num_hidden_layers": LAYERS, "vocab_size": tokenizer.get_vocab_size()}
    text |= {"rms_norm_eps": 1e-5, "rope_theta": 500}
    config = {"model_type": "smolvlm", "vision_config": vision, "text_config": text}
    config |= {"scale_factor": SCALE_FACTOR, "image_token_id": tokenizer.token_to_id("<image>")}
    config |= {"tie_word_embeddings": False, "pad_token_id": 0}
    (folder / "config.json").write_text(json.dumps(config))
    save_file(_weights(text["vocab_size"]), folder / "model.safetensors", {"format": "pt"})


def _weights(vocabulary):
    shapes = {
        "lm_head": (vocabulary, WIDTH),
        "model.connector.modality_projection.proj": (WIDTH, siglip.WIDTH * SCALE_FACTOR**2),
        "model.text_model.embed_tokens": (vocabulary, WIDTH),
        "model.text_model.norm": (WIDTH,),
    }
    block = {f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in "qo"}
    block |= {f"self_attn.{part}_proj": (GROUPS * HEAD_WIDTH, WIDTH) for part in "kv"}
    block |= {f"mlp.{part}_proj": (INNER, WIDTH) for part in ("gate", "up")}
    block |= {"mlp.down_proj": (WIDTH, INNER)}
    block |= {"input_layernorm": (WIDTH,), "post_attention_layernorm": (WIDTH,)}
    for layer in range(LAYERS):
        shapes |= {f"model.text_model.layers.{layer}.{name}": s for name, s in block.items()}

    random = np.random.default_rng(0)
    weights = {
        f"{name}.weight": random.normal(len(shape) == 1, shape[-1] ** -0.5, shape).astype("f4")
        for name, shape in shapes.items()
    }
    return weights | {
        f"model.{name}": weight
        for name, weight in siglip.tiny_weights().items()
        if name.startswith("vision_model") and ".head." not in name
    }
