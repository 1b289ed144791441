"""Train a localizer on labels, and save it as a model folder."""

import argparse
from pathlib import Path

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.labels import add_skip_bad_rows
from vidwhen.cli.scores import print_report
from vidwhen.cli.terminal import print_json, show_progress, tell

SETTINGS = ("backbone", "epochs", "glove", "text_features", "extra", "preset", "device")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, help="a label table, or a benchmark's own file")
    add("--out", metavar="DIR", type=Path, required=True, help="a model there is replaced")
    add("--val", metavar="LABELS", type=Path, help="choose the epoch on these (default: hold out)")
    add(
        "--method",
        metavar="NAME",
        type=_part,
        action="append",
        dest="methods",
        help="such as scene-robust, debias or none (repeat)",
    )
    add("--start-from", metavar="DIR", type=Path, help="a saved model to fine-tune")
    add("--seed", metavar="N", type=int, help="default: 0")
    add_settings(parser)
    add_skip_bad_rows(parser)
    arguments.add_features(parser)
    arguments.add_encoder(parser)
    arguments.add_json(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--backbone", metavar="NAME", type=_part, help="such as vslbase, dtsg or module:Class")
    add("--epochs", metavar="N", type=int, help="the most to run")
    add("--glove", metavar="FILE", help="word vectors (default: the encoder's)")
    add(
        "--extra",
        metavar="LABELS",
        action="append",
        help="more, only to train on (repeat)",
    )
    add("--preset", metavar="NAME", help="a paper's settings, such as scene-robust/charades")
    add("--device", metavar="NAME", help="auto, cpu, cuda or mps")
    add("--config", metavar="FILE", type=Path, help="any setting, as TOML or JSON")


def _part(name: str) -> str:
    return name if ":" in name else name.lower()


def run(options: argparse.Namespace) -> int:
    from vidwhen.localize.trained.manifest import REPORT
    from vidwhen.localize.trained.private import beside

    names = (
        "val",
        "split",
        "skip_bad_rows",
        "methods",
        "seed",
        "start_from",
        "features",
        "stride",
        "quality",
        "encoder",
    )
    given = {name: getattr(options, name) for name in (*names, *SETTINGS, "config")}
    result = vidwhen.train(options.labels, options.out, **given, progress=show_progress, log=tell)
    from vidwhen.training.words_alone import WORDS_ALONE  # train has checked for its extra

    if options.json:
        print_json(result)
    else:
        print(result["verdict"])
        print_report(result["check"])
        for name, check in result["shifts"].items():
            if check:
                ours, blind = (m["R1@0.5"] for m in (check["metrics"], check["blind"][WORDS_ALONE]))
                print(f"In {name}, R1@0.5 is {ours:.1f}. From {WORDS_ALONE}, it is {blind:.1f}.")
        print(f"Saved in {options.out}. The report is {beside(options.out, REPORT)}.")
    return 0
