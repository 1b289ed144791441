"""Everything that decides a training run, and reading it from a file."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field, ValidationError

from vidwhen.core.errors import VidwhenError
from vidwhen.core.text_files import read_text
from vidwhen.localize.trained.decode import Rule
from vidwhen.localize.trained.grid import MAX_CLIPS, MAX_WORDS
from vidwhen.training.contract import Need, Settings
from vidwhen.training.registry import backbone_named, is_known, method_named, plain_name

Layer = Mapping[str, Any]
"""Some of a config's fields."""

_MAX_FILE_CHARACTERS = 100_000

Checked = TypeVar("Checked", bound=Settings)


class Config(Settings):
    """docs/training.md describes each field."""

    backbone: str = "vslbase"
    methods: tuple[str, ...] = ()
    options: dict[str, dict[str, Any]] = Field(default_factory=dict)

    clips: int = Field(default=32, ge=4, le=MAX_CLIPS)
    words: int = Field(default=32, ge=1, le=MAX_WORDS)
    width: int = Field(default=128, ge=8, le=2048, multiple_of=2)
    heads: int = Field(default=8, ge=1, le=64)
    dropout: float = Field(default=0.2, ge=0, le=0.95)
    glove: str | None = None
    contextual: bool = False
    text_features: str | None = None
    spare_words: int = Field(default=100_000, ge=0)
    centre: Literal["none", "dataset", "video"] = "dataset"
    window_seconds: float | None = Field(default=None, ge=1)
    extra: tuple[str, ...] = ()
    skip_bad_extra: bool = False
    """Set by --skip-bad-rows."""

    epochs: int = Field(default=100, ge=0, le=100_000)
    patience: int | None = Field(default=10, ge=1)
    batch: int = Field(default=64, ge=2, le=8192)
    batch_per_scene: int | None = Field(default=None, ge=2, le=1024)
    balance_scenes: bool = False
    by_video: bool = False
    learning_rate: float = Field(default=2e-4, gt=0)
    weight_decay: float = Field(default=1e-6, ge=0)
    schedule: Literal["cosine", "linear", "constant"] = "cosine"
    clip_norm: float = Field(default=1.0, gt=0)
    negatives: Literal["mined", "random"] = "mined"

    micro_batch: int | None = Field(default=None, ge=2, le=8192)
    precision: Literal["float32", "bfloat16"] = "float32"
    prefetch: int | None = Field(default=None, ge=0, le=16)

    validation_share: float = Field(default=0.1, gt=0, lt=1)
    select_on: Literal["R1@0.3", "R1@0.5", "R1@0.7", "mIoU"] = "R1@0.5"
    tie: Literal[">=", ">"] = ">="
    decode: Rule = "likeliest"
    weigh_lengths: bool = False
    nms: float = Field(default=0.5, ge=0, le=1)
    start_from: str | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")

    @property
    def at_once(self) -> int:
        """The most samples that go through the network together."""
        return min(self.micro_batch or self.batch, self.batch)

    def settings_of(self, name: str) -> Any:
        part = backbone_named(name) if name == self.backbone else method_named(name)
        return _validate(part.settings_type, self.options.get(name, {}), f"options.{name}.")

    def needs(self) -> frozenset[Need]:
        of_methods = (method_named(name).needs(self.settings_of(name)) for name in self.methods)
        return backbone_named(self.backbone).needs.union(*of_methods)


def merge(*layers: Layer) -> dict[str, Any]:
    """Later layers win. The options of a backbone or method are merged one by one."""
    merged: dict[str, Any] = {}
    options: dict[str, dict[str, Any]] = {}
    for layer in layers:
        merged |= layer
        for name, values in layer.get("options", {}).items():
            options[name] = options.get(name, {}) | values
    return merged | {"options": options}


def make_config(*layers: Layer) -> Config:
    """With every option of the backbone and methods in use spelled out, and none of any other."""
    config = _validate(Config, merge(*layers), "")
    methods = tuple(name for name in dict.fromkeys(config.methods) if name != "none")
    config = config.model_copy(update={"methods": methods})
    if config.contextual and config.glove:
        raise VidwhenError("contextual: GloVe's vectors have no context. Give one or the other.")
    if config.text_features and (config.glove or config.contextual):
        raise VidwhenError("text_features: they take the place of `glove` and `contextual`.")
    if config.text_features and config.extra:
        raise VidwhenError("extra: its sentences have no `text_features`. Give one or the other.")
    for name in methods:
        method_named(name)
    if unknown := [name for name in config.options if not is_known(name)]:
        raise VidwhenError(
            f"options.{unknown[0]}: no backbone or method has that name. Correct it."
        )
    parts = (config.backbone, *methods)
    options = {name: config.settings_of(name).model_dump(mode="json") for name in parts}
    if config.text_features and set(options.get("debias", {}).get("branches", ())) - {"video"}:
        raise VidwhenError(
            "text_features: their tokens are not marked as nouns and verbs. Under "
            '[options.debias], set branches = ["video"].'
        )
    return config.model_copy(update={"options": options})


def read_layer(path: Path) -> dict[str, Any]:
    """TOML or JSON. A path in it is relative to the file."""
    text = read_text(path)
    if len(text) > _MAX_FILE_CHARACTERS:
        raise VidwhenError(f"{path}: is too long to be a config. Name a TOML or JSON file.")
    try:
        layer = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise VidwhenError(f"{path}: is neither TOML nor JSON ({error}). Correct it.") from error
    try:
        layer = check_layer(layer)
    except VidwhenError as error:
        raise VidwhenError(f"{path}: {error}") from error
    for name in filter(layer.get, ("glove", "text_features", "start_from")):
        layer[name] = str(path.parent / Path(layer[name]).expanduser())
    if "extra" in layer:
        layer["extra"] = [str(path.parent / Path(name).expanduser()) for name in layer["extra"]]
    return layer


def check_layer(given: Layer) -> dict[str, Any]:
    """With its names in their plain spelling. A wrong name or value is refused."""
    layer = _plain_keys(given)
    if isinstance(layer.get("extra"), str):
        layer["extra"] = [layer["extra"]]
    _validate(Config, {key: value for key, value in layer.items() if key != "preset"}, "")
    if "backbone" in layer:
        layer["backbone"] = plain_name(layer["backbone"])
    if "methods" in layer:
        layer["methods"] = list(map(plain_name, layer["methods"]))
    options = layer.get("options", {})
    layer["options"] = {plain_name(name): _plain_keys(values) for name, values in options.items()}
    make_config({key: value for key, value in layer.items() if key != "preset"})
    return layer


def _plain_keys(table: Layer) -> dict[str, Any]:
    return {key.strip().lower().replace("-", "_"): value for key, value in table.items()}


def _validate(kind: type[Checked], fields: Layer, prefix: str) -> Checked:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        name = prefix + ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            known = ", ".join(kind.model_fields) or "none"
            raise VidwhenError(f"{name}: there is no such setting. There are: {known}.") from None
        given = repr(fault["input"])[:60]
        raise VidwhenError(f"{name}: cannot be {given}. {fault['msg']}.") from None
