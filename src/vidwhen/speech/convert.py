"""Turning a Whisper checkpoint into CTranslate2's format, without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from vidwhen.core.progress import Progress
from vidwhen.runtime.checkpoint import Checkpoint

TOKENIZER, SETTINGS = "tokenizer.json", "settings.json"
_TIME_STEP = 0.02


def convert(checkpoint_folder: Path, folder: Path, *, progress: Progress) -> None:
    """Fill the empty `folder` with all that a `Whisper` needs without its checkpoint."""
    checkpoint = Checkpoint(checkpoint_folder, "Whisper", "Whisper")
    if checkpoint.config.get("model_type") != "whisper":
        raise checkpoint.unusable("it is another kind of model")
    with progress("Preparing Whisper (once)", 2) as advance:
        try:
            tokenizer = _tokenizer(checkpoint)
            spec = _weights(checkpoint)
            settings = _describe(spec, checkpoint, tokenizer)
            spec.validate()
        except (KeyError, TypeError, ValueError) as error:
            raise checkpoint.unusable(f"its settings are incomplete ({error})") from error
        advance(1)
        spec.optimize(quantization="int8")
        spec.save(str(folder))
        (folder / TOKENIZER).write_text(tokenizer.to_str(), "utf-8")
        (folder / SETTINGS).write_text(json.dumps(settings))
        spectrogram = {"feature_size": checkpoint.config.get("num_mel_bins", 80)}
        (folder / "preprocessor_config.json").write_text(json.dumps(spectrogram))
        advance(1)


def _tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    """Many fine-tuned checkpoints have only the files of the older tokenizer."""
    folder = checkpoint.folder
    try:
        if (folder / TOKENIZER).exists():
            return Tokenizer.from_file(str(folder / TOKENIZER))
        pieces = models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    except Exception as error:  # the only kind that the library raises
        raise checkpoint.unusable(f"its {TOKENIZER} is missing or damaged") from error
    tokenizer = Tokenizer(pieces)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    added = checkpoint.read_json("added_tokens.json")
    tokenizer.add_special_tokens(sorted(added, key=added.__getitem__))
    return tokenizer


def _weights(checkpoint: Checkpoint) -> Any:
    config = checkpoint.config
    spec = WhisperSpec(
        *(config["encoder_layers"], config["encoder_attention_heads"]),
        *(config["decoder_layers"], config["decoder_attention_heads"]),
    )

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = checkpoint[f"{name}.weight"], checkpoint[f"{name}.bias"]

    def linear(target: Any, *names: str) -> None:
        """Several layers of one input are joined. Whisper's keys have no bias."""
        weights = [checkpoint[f"{name}.weight"] for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if "k_proj" in name else checkpoint[f"{name}.bias"]
            for name, weight in zip(names, weights, strict=True)
        ]
        target.weight, target.bias = np.concatenate(weights), np.concatenate(biases)

    def attention(target: Any, name: str, *groups: str) -> None:
        norm(target.layer_norm, f"{name}_layer_norm")
        for layer, group in zip(target.linear, (*groups, "out"), strict=True):
            linear(layer, *(f"{name}.{part}_proj" for part in group.split()))

    for half, name in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        half.position_encodings.encodings = checkpoint[f"{name}.embed_positions.weight"]
        norm(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            block = f"{name}.layers.{number}"
            attention(layer.self_attention, f"{block}.self_attn", "q k v")
            if half is spec.decoder:
                attention(layer.attention, f"{block}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{block}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{block}.fc1")
            linear(layer.ffn.linear_1, f"{block}.fc2")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    table = "model.decoder.embed_tokens.weight"
    spec.decoder.embeddings.weight = checkpoint[table]
    tied = config.get("tie_word_embeddings", True)
    spec.decoder.projection.weight = checkpoint[table if tied else "proj_out.weight"]
    return spec


def _describe(spec: Any, checkpoint: Checkpoint, tokenizer: Tokenizer) -> dict[str, Any]:
    """Gives `spec` its vocabulary and its rules for decoding, and returns the other settings."""
    config = checkpoint.config | checkpoint.read_json("generation_config.json", optional=True)
    numbers = tokenizer.get_vocab()
    first_time = numbers["<|notimestamps|>"] + 1
    tokens = sorted(numbers, key=numbers.__getitem__)[:first_time]
    tokens += [f"<|{step * _TIME_STEP:.2f}|>" for step in range(config["vocab_size"] - first_time)]
    spec.register_vocabulary(tokens)

    languages = range(tokens.index("<|startoftranscript|>") + 1, tokens.index("<|translate|>"))
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    # A distilled model may list its teacher's heads. Without any, Whisper takes the later half.
    listed = [pair for pair in config.get("alignment_heads") or [] if pair[0] < layers]
    later = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    spec.config.alignment_heads, spec.config.lang_ids = listed or later, list(languages)
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    return {
        "languages": [tokens[number][2:-2] for number in languages],
        "language": config.get("language"),  # a model that was fine-tuned for one names it
    }
