"""Training a localizer."""

from collections.abc import Callable, Mapping, Sequence
from importlib import util
from pathlib import Path
from typing import Any, cast

from vidwhen.api.arguments import AnyPath, Time, as_encoder, as_optional_path, as_path, as_seconds
from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.text_files import text_encoding

LEAST_STRIDE = 0.01


def train(
    labels: AnyPath,
    out: AnyPath,
    *,
    val: AnyPath | None = None,
    split: str | None = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    backbone: str | None = None,
    methods: str | Sequence[str] | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    glove: AnyPath | None = None,
    text_features: AnyPath | None = None,
    extra: AnyPath | Sequence[AnyPath] | None = None,
    preset: str | None = None,
    start_from: AnyPath | None = None,
    device: str | None = None,
    config: AnyPath | Mapping[str, Any] | None = None,
    features: AnyPath | None = None,
    stride: Time | None = None,
    quality: str | None = None,
    encoder: AnyPath | None = None,
    progress: Progress = silent,
    log: Callable[[str], None] = lambda line: None,
) -> dict[str, Any]:
    """Train on a label file, and save a model in `out`. Returns what `train --json` prints.

    It needs the `train` extra. The arguments are the command's flags, which docs/training.md
    describes. `config` may be the settings themselves, and the named arguments win over it. `log`
    is given a line after each epoch or trial.
    """
    settings = training_settings(
        config,
        backbone=backbone,
        methods=[methods] if isinstance(methods, str) else methods,
        seed=seed,
        epochs=epochs,
        glove=glove and str(as_path("glove", glove)),
        text_features=text_features and str(as_path("text_features", text_features)),
        extra=extra and [str(as_path("extra", name)) for name in _listed(extra)],
        skip_bad_extra=skip_bad_rows or None,
        preset=preset,
        start_from=start_from and str(as_path("start_from", start_from)),
        device=device,
    )
    from vidwhen.training.request import LabelFiles, train_from_files

    seconds = None if stride is None else as_seconds("stride", stride)
    if seconds is not None and not seconds >= LEAST_STRIDE:
        raise VidwhenError(f"A stride cannot be under {LEAST_STRIDE} seconds.")
    files = LabelFiles(
        as_path("labels", labels),
        as_optional_path("val", val),
        split,
        as_optional_path("features", features),
        seconds,
        skip_bad_rows,
    )
    choice = as_encoder(encoder)
    folder = as_path("out", out)
    with text_encoding(encoding):
        return train_from_files(files, settings, folder, choice, quality, progress, log)


def _listed(paths: AnyPath | Sequence[AnyPath]) -> Sequence[AnyPath]:
    return paths if isinstance(paths, list | tuple) else [cast(AnyPath, paths)]


def require_training() -> None:
    if missing := [name for name in ("torch", "pydantic", "scipy") if not util.find_spec(name)]:
        raise VidwhenError(
            f"Training needs {missing[0]}, which the base install leaves out. "
            'In a clone of vidwhen, run: pip install ".[train]"'
        )


def training_settings(
    config: AnyPath | Mapping[str, Any] | None, **given: object
) -> dict[str, Any]:
    """The config, and over it those of `given` that are not None."""
    require_training()
    from vidwhen.training.config import check_layer, merge, read_layer

    if isinstance(config, Mapping | None):
        layer = check_layer(config or {})
    else:
        layer = read_layer(as_path("config", config))
    chosen = {name: value for name, value in given.items() if value is not None}
    return merge(layer, {n: str(v) if isinstance(v, Path) else v for n, v in chosen.items()})
