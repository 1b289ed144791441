"""Defaults that suit the amount of data, and the papers' own settings as presets."""

from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.training.config import Config, Layer, make_config, merge

SMALL_SET = 8_000
"""Under this many labels, the papers' sizes only memorise."""

_SMALL: Layer = {
    "clips": 16,
    "width": 64,
    "dropout": 0.3,
    "epochs": 12,
    "batch": 64,
    "learning_rate": 1e-3,
    "weight_decay": 0.05,
    "select_on": "mIoU",
    "decode": "consensus",
    "weigh_lengths": True,
    "options": {},
}
_LEAST_STEPS = 300

_SCENE_ROBUST: Layer = {
    "backbone": "vslbase",
    "clips": 32,
    "batch_per_scene": 16,
    "balance_scenes": True,
    "patience": None,
    "centre": "none",
    "tie": ">",
}
_DEBIAS: Layer = {
    "backbone": "dtsg",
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
    own = {"learning_rate": learning_rate, "width": width}
    return merge(_SCENE_ROBUST, own, {"options": {"scene-robust": {"weight": weight}}})


def _debias(cmin_windows: list[int], tan2d: dict[str, float], **own: Any) -> Layer:
    clips = merge(_DEBIAS, own)["clips"]
    options = {"cmin": {"windows": [width / clips for width in cmin_windows]}, "tan2d": tan2d}
    return merge(_DEBIAS, own, {"options": options})


PRESETS: dict[str, Layer] = {
    "scene-robust/charades": _scene_robust(2e-4, 128, 1),
    "scene-robust/activitynet": _scene_robust(5e-4, 256, 4),
    "scene-robust/youcook2": _scene_robust(2e-4, 256, 0.1),
    "debias/charades": _debias([8, 16, 24, 32], {}, clips=64),
    "debias/activitynet": _debias([16, 32, 64, 96, 128, 160, 192], {"kernel": 9, "layers": 4}),
    "debias/tacos": _debias([6, 18, 32], {"low": 0.3, "high": 0.7}, learning_rate=3e-4),
}

# Where a backbone's own paper differs from D-TSG's, by the preset's dataset.
_OWN_SIZES: dict[str, dict[str, Layer]] = {
    "vslnet": {"": {"clips": 128, "width": 128, "learning_rate": 1e-4, "weight_decay": 0.01}},
    "cmin": {"activitynet": {"learning_rate": 8e-4}},
    "drn": {"": {"clips": 32, "width": 256}},
    "tan2d": {
        "": {"learning_rate": 1e-4, "batch": 32},
        "charades": {"clips": 16, "nms": 0.45},
        "activitynet": {"clips": 64},
        "tacos": {"clips": 128, "nms": 0.4},
    },
}


def choose_config(labels: int, *layers: Layer) -> Config:
    """The layers over a preset, if one of them names it, or else over defaults for that many."""
    given = merge(*layers)
    preset = given.pop("preset", None)
    if preset is None:
        if labels >= SMALL_SET:
            return make_config({"clips": 64}, given)
        steps = -(-labels // int(_SMALL["batch"]))
        epochs = max(_SMALL["epochs"], min(_LEAST_STEPS // steps, 100))
        return make_config(_SMALL, {"epochs": epochs, "patience": max(10, epochs // 3)}, given)
    if not isinstance(preset, str) or preset not in PRESETS:
        raise VidwhenError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    paper, dataset = preset.split("/")
    sizes = _OWN_SIZES.get(str(given.get("backbone")), {}) if paper == "debias" else {}
    return make_config(PRESETS[preset], sizes.get("", {}), sizes.get(dataset, {}), given)
