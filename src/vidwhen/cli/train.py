"""Train a localizer on labels, and save it as a model folder."""

import argparse
from importlib import util
from pathlib import Path
from typing import Any

from vidwhen.cli import arguments
from vidwhen.cli.scores import print_report
from vidwhen.cli.terminal import print_json, show_progress, tell
from vidwhen.core.errors import VidwhenError
from vidwhen.datasets.labels import Labels
from vidwhen.datasets.read import plain_split, read_labels
from vidwhen.features.quality import DEFAULT_QUALITY


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, help="a label table, or a benchmark's own file")
    add("--out", metavar="DIR", type=Path, required=True, help="a model there is replaced")
    add("--val", metavar="LABELS", type=Path, help="choose the epoch on these (default: hold out)")
    add(
        "--backbone",
        metavar="NAME",
        type=str.lower,
        help="such as vslbase or dtsg (default: anchored)",
    )
    add(
        "--method",
        metavar="NAME",
        type=str.lower,
        action="append",
        dest="methods",
        help="such as scene-robust, debias or none (repeat)",
    )
    add("--seed", metavar="N", type=int, help="default: 0")
    add_settings(parser)
    arguments.add_features(parser)
    arguments.add_encoding(parser)
    arguments.add_json(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--epochs", metavar="N", type=int, help="the most to run")
    add("--glove", metavar="FILE", help="word vectors (default: the encoder's)")
    add("--preset", metavar="NAME", help="a paper's settings, such as scene-robust/charades")
    add("--device", metavar="NAME", help="auto, cpu, cuda or mps")
    add("--config", metavar="FILE", type=Path, help="any setting, as TOML or JSON")


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    """The config file, and the flags over it."""
    if missing := [name for name in ("torch", "pydantic", "scipy") if not util.find_spec(name)]:
        raise VidwhenError(
            f"Training needs {missing[0]}, which the base install leaves out. "
            'In a clone of vidwhen, run: pip install ".[train]"'
        )
    from vidwhen.training.config import merge, read_layer

    names = ("backbone", "methods", "seed", "epochs", "glove", "preset", "device")
    flags = {name: value for name in names if (value := getattr(options, name, None)) is not None}
    return merge(read_layer(options.config) if options.config else {}, flags)


def run(options: argparse.Namespace) -> int:
    settings = given_settings(options)
    from vidwhen.features.encoded import open_encoder
    from vidwhen.features.sources import FeatureSource, PublishedFeatures, RawVideos, locate_videos
    from vidwhen.localize.trained.manifest import REPORT
    from vidwhen.training.destination import check_destination
    from vidwhen.training.recipes import choose_config
    from vidwhen.training.train import TrainJob
    from vidwhen.training.tuning.selection import select_and_train

    labels, held = _read_splits(options)
    choose_config(len(labels.examples), settings)  # a wrong setting is refused before any work
    check_destination(options.out)
    source: FeatureSource
    if options.features:
        source = PublishedFeatures(options.features, options.stride)
        examples, validation = labels.examples, held.examples if held else None
    else:
        examples, validation = locate_videos(labels), locate_videos(held) if held else None
        encoder = open_encoder(options.encoder, Path(examples[0].video), show_progress)
        source = RawVideos(encoder, options.quality or DEFAULT_QUALITY)

    made_by = source.origin.name if source.origin.encoder_id else None
    config = choose_config(len(examples), settings, encoded=bool(made_by))
    job = TrainJob(config, source, examples, validation, options.encoder or made_by)
    outcome = select_and_train(job, settings, options.out, show_progress, tell)
    if options.json:
        judged = {"verdict": outcome.verdict, "check": outcome.check}
        print_json({"model": str(options.out.absolute()), **outcome.training, **judged})
    else:
        print(outcome.verdict)
        print_report(outcome.check)
        print(f"Saved in {options.out}. The report is {options.out / REPORT}.")
    return 0


def _read_splits(options: argparse.Namespace) -> tuple[Labels, Labels | None]:
    """A file with its own train split is never trained on whole by accident."""
    labels = read_labels(options.labels, split=options.split)
    held = read_labels(options.val) if options.val else None
    splits = {plain_split(example.split or "") for example in labels.examples}
    if "train" in splits and len(splits) > 1:
        tell(f"{options.labels} has several splits. Only its train split is trained on.")
        # YouCook2's validation split is the one that results are reported on.
        if held is None and {"val", "test"} <= splits:
            held = labels.only(lambda example: plain_split(example.split or "") == "val")
        labels = labels.only(lambda example: plain_split(example.split or "") == "train")
    return labels, held
