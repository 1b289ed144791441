"""Make one of the papers' tables or figures. Finished runs are kept and shared."""

import argparse
from pathlib import Path

from vidwhen.api.training import training_settings
from vidwhen.cli import arguments, train
from vidwhen.cli.labels import add_skip_bad_rows
from vidwhen.cli.terminal import print_json, show_progress, tell
from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import printable

_MOST = 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", type=str.lower, help="such as leave-one-scene-out or debias")
    add(
        "--data",
        metavar="PATH",
        type=arguments.path,
        required=True,
        help="a dataset's folder, or labels",
    )
    add("--out", metavar="DIR", type=Path, required=True, help="for the runs and the report")
    add("--seeds", metavar="N", type=int, default=3, help="for the headline rows (%(default)s)")
    add("--other-seeds", metavar="N", type=int, default=1, help="for the rest (%(default)s)")
    add("--jobs", metavar="N", type=int, default=1, help="runs at a time; on a CPU, one a core")
    add("--last-epoch", action="store_true", help="keep it, and hold no labels out to choose one")
    add("--skip-missing", action="store_true", help="leave out videos that have no features")
    add_skip_bad_rows(parser)
    arguments.add_ray(parser)
    train.add_settings(parser)
    arguments.add_features(parser, split=False)
    arguments.add_encoder(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    if not all(1 <= n <= _MOST for n in (options.seeds, options.other_seeds or 1, options.jobs)):
        raise VidwhenError(
            f"--seeds and --jobs must be from 1 to {_MOST}, and --other-seeds from 0 to {_MOST}."
        )
    settings = training_settings(options.config, **{n: getattr(options, n) for n in train.SETTINGS})
    if options.skip_bad_rows and settings.get("extra"):
        settings["skip_bad_extra"] = True
    from vidwhen.experiments.catalogue import paper_of, run_experiment
    from vidwhen.experiments.data import Location
    from vidwhen.experiments.study import Study

    encoding = options.encoder, options.quality
    study = Study(
        paper_of(options.name),
        Location(
            options.data,
            options.features,
            options.stride,
            *encoding,
            options.skip_missing,
            options.skip_bad_rows,
        ),
        options.out.absolute(),
        settings,
        (options.seeds, options.other_seeds),
        options.jobs,
        show_progress,
        options.ray,
        options.last_epoch,
    )
    markdown, document = run_experiment(options.name, study)
    if options.json:
        print_json(document)
    else:
        print("\n".join(map(printable, markdown.split("\n"))))
    tell(f"wrote the report to {options.out / options.name}")
    return 0
