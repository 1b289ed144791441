"""Defaults that suit the amount of data, and the papers' own settings as presets."""

from collections.abc import Iterator
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.training.config import Config, Layer, make_config, merge
from vidwhen.training.fine_tuning import inherited

SMALL_SET = 8_000
"""Under this many labels, the papers' sizes only memorise."""

ANCHORED, MATCHER = "anchored", "matcher"

# These were chosen on validation labels of Charades and of the reels.
METHOD_DEFAULTS: Layer = {
    "options": {
        "scene-robust": {"kernel": "scale-free", "weight": 0.3, "gamma": 0.4},
        **{name: {"kernel": "scale-free", "weight": 0.3} for name in ("mmd", "mma", "mmd-aae")},
        **{name: {"weight": 0.3} for name in ("dann", "jsd")},
    }
}
_SMALL: Layer = {
    "clips": 16,
    "width": 64,
    "dropout": 0.5,
    "centre": "video",
    "epochs": 10,
    "learning_rate": 2e-3,
    "weight_decay": 1.0,
    "select_on": "mIoU",
    "decode": "consensus",
    "weigh_lengths": True,
}
_PUBLISHED_WEIGHTS = {"balance": False, "contrast_weight": 1, "sample_weight": 1}
# Backbones that score proposals do worse under heavier weights, or stop reading the sentence.
_LIGHT = {"branch_weight": 0.05, "contrast_weight": 0.02, "sample_weight": 0.05}
_LISTWISE = {"quick_start": True, "listwise": True}
_SMALL_BY_BACKBONE: dict[str, Layer] = {
    ANCHORED: {
        "clips": 24,
        "epochs": 8,
        "learning_rate": 1e-2,
        "weight_decay": 5,
    },
    MATCHER: {
        "methods": ["swad"],
        "clips": 24,
        "dropout": 0.75,
        "by_video": True,
        "decode": "overlap",
        "epochs": 12,
        "learning_rate": 8e-3,
        "weight_decay": 2,
        "options": {"debias": _LIGHT},
    },
    "dtsg": {"options": {"dtsg": {"scaled": True}, "debias": _PUBLISHED_WEIGHTS}},
    "tan2d": {
        "width": 32,
        "options": {"tan2d": {"kernel": 3, "layers": 2, "quick_start": True}, "debias": _LIGHT},
    },
    "cmin": {"weigh_lengths": False, "options": {"cmin": _LISTWISE, "debias": _LIGHT}},
    "cbln": {"width": 32, "weigh_lengths": False, "options": {"cbln": _LISTWISE, "debias": _LIGHT}},
    "moment-detr": {
        "width": 32,
        "heads": 2,
        "weigh_lengths": False,
        "learning_rate": 4e-3,
        "options": {"moment-detr": {"layers": 1}, "debias": _LIGHT},
    },
    "drn": {
        "width": 32,
        "dropout": 0.2,
        "learning_rate": 5e-3,
        "weight_decay": 0.3,
        "options": {"drn": {"quick_start": True}},
    },
}
_ANCHORED_ON_VIDEO: Layer = {
    "clips": 48,
    "width": 32,
    "batch": 32,
    "decode": "likeliest",
    "weigh_lengths": False,
    "learning_rate": 2e-3,
}
_LEAST_STEPS, _MOST_EPOCHS, _TUNED_ON_LABELS = 200, 40, 4_000

_SCENE_ROBUST: Layer = {
    "backbone": "vslbase",
    "methods": ["scene-robust"],
    "clips": 32,
    "batch_per_scene": 16,
    "balance_scenes": True,
    "patience": None,
    "centre": "none",
    "tie": ">",
}
_DEBIAS: Layer = {
    "backbone": "dtsg",
    "methods": ["debias"],
    "clips": 200,
    "words": 20,
    "width": 512,
    "learning_rate": 4e-4,
    "weight_decay": 0,
    "schedule": "linear",
    "centre": "none",
    "tie": ">",
}


def _scene_robust(learning_rate: float, width: int, weight: float) -> Layer:
    sizes = {"learning_rate": learning_rate, "width": width}
    return merge(_SCENE_ROBUST, sizes, {"options": {"scene-robust": {"weight": weight}}})


def _debias(cmin_windows: list[int], tan2d: dict[str, float], **changes: Any) -> Layer:
    clips = merge(_DEBIAS, changes)["clips"]
    options = {"cmin": {"windows": [width / clips for width in cmin_windows]}, "tan2d": tan2d}
    return merge(_DEBIAS, changes, {"options": options})


PRESETS: dict[str, Layer] = {
    "scene-robust/charades": _scene_robust(2e-4, 128, 1),
    "scene-robust/activitynet": _scene_robust(5e-4, 256, 4),
    "scene-robust/youcook2": _scene_robust(2e-4, 256, 0.1),
    "debias/charades": _debias([8, 16, 24, 32], {}, clips=64),
    "debias/activitynet": _debias([16, 32, 64, 96, 128, 160, 192], {"kernel": 9, "layers": 4}),
    "debias/tacos": _debias([6, 18, 32], {"low": 0.3, "high": 0.7}, learning_rate=3e-4),
}

# Where a backbone's own paper differs from D-TSG's, by the preset's dataset.
# A micro-batch keeps a step within 24 GB, by benchmarks/training_memory.py.
_OWN_SIZES: dict[str, dict[str, Layer]] = {
    "dtsg": {"": {"options": {"debias": _PUBLISHED_WEIGHTS}}},
    "vslnet": {"": {"clips": 128, "width": 128, "learning_rate": 1e-4, "weight_decay": 0.01}},
    "cmin": {"activitynet": {"learning_rate": 8e-4}},
    "drn": {"": {"clips": 32, "width": 256}},
    "tan2d": {
        "": {"learning_rate": 1e-4, "batch": 32},
        "charades": {"clips": 16, "nms": 0.45},
        "activitynet": {"clips": 64, "micro_batch": 16},
        "tacos": {"clips": 128, "nms": 0.4, "micro_batch": 4},
    },
    "cbln": {"activitynet": {"micro_batch": 32}, "tacos": {"micro_batch": 32}},
}


def _anchored_variations(
    config: Config, given: Layer, encoded: bool
) -> Iterator[tuple[str, Layer]]:
    options = given.get("options", {}).get(ANCHORED, {})
    if "position" not in options:
        yield "using where moments lie", {"options": {ANCHORED: {"position": True}}}
    if encoded and "caution" not in options:
        yield "smaller corrections", {"options": {ANCHORED: {"caution": 0.1}}}
    if not encoded and "weight_decay" not in given:
        yield "less weight decay", {"weight_decay": config.weight_decay / 4}


def _matcher_variations(config: Config, given: Layer, encoded: bool) -> Iterator[tuple[str, Layer]]:
    if "position" not in given.get("options", {}).get(MATCHER, {}):
        yield "ignoring where moments lie", {"options": {MATCHER: {"position": False}}}
    if "weight_decay" not in given:
        yield "less weight decay", {"weight_decay": config.weight_decay / 4}
    if "methods" not in given:
        yield "moving the moments", with_method("move-moment", given)


VARIATIONS = {ANCHORED: _anchored_variations, MATCHER: _matcher_variations}
"""The backbones whose settings `train` chooses by cross-validation, with the changes to try."""


def is_tuned(config: Config, encoded: bool) -> bool:
    """On our encoder's features, `train` may fall back to the untrained model, so that must give
    the zero-shot answers."""
    return not config.start_from and config.backbone in ([ANCHORED] if encoded else VARIATIONS)


def with_method(name: str, given: Layer) -> Layer:
    """A change that adds the method, with its usual options under the user's."""
    options = merge(METHOD_DEFAULTS, given)["options"].get(name, {})
    return {"methods": [name], "options": {name: options}}


def choose_config(labels: int, *layers: Layer, encoded: bool = False) -> Config:
    """The layers over a preset, if one of them names it, or else over defaults for that many.

    `encoded` says that the features are our encoder's.
    """
    given = dict(inherited(merge(*layers)))
    preset = given.pop("preset", None)
    if preset is None:
        usual = ANCHORED if encoded or ANCHORED in given["options"] else MATCHER
        return make_config(_defaults(labels, str(given.get("backbone", usual)), encoded), given)
    if not isinstance(preset, str) or preset not in PRESETS:
        raise VidwhenError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    paper, dataset = preset.split("/")
    sizes = _OWN_SIZES.get(str(given.get("backbone", "dtsg")), {}) if paper == "debias" else {}
    return make_config(PRESETS[preset], sizes.get("", {}), sizes.get(dataset, {}), given)


def _defaults(labels: int, backbone: str, encoded: bool) -> Layer:
    if labels >= SMALL_SET and backbone not in VARIATIONS:
        return {"clips": 64}
    sizes = _SMALL_BY_BACKBONE.get(backbone, {})
    layer = merge(_SMALL, METHOD_DEFAULTS, sizes, {"backbone": backbone})
    if backbone == ANCHORED and encoded:
        layer = merge(layer, _ANCHORED_ON_VIDEO)
    steps = -(-labels // layer.get("batch", 64))
    layer["epochs"] = max(layer["epochs"], min(_LEAST_STEPS // steps, _MOST_EPOCHS))
    # Weight decay is a prior, and more labels should outweigh it.
    layer["weight_decay"] *= min(1, _TUNED_ON_LABELS / labels)
    return layer | {"patience": None}
