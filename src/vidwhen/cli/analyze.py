"""Count a dataset's scenes, and draw its vocabulary and its habits."""

import argparse
from pathlib import Path

from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, print_table, show_progress, tell
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.datasets.labels import Example
from vidwhen.datasets.read import read_labels
from vidwhen.features.durations import with_durations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, nargs="+", help="label files, counted together")
    add("--plots", metavar="DIR", type=Path, help="draw the figures into this folder")
    add("--scene", metavar="NAME", action="append", help="compare these scenes' words (repeat)")
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.evaluation import analysis

    # A row with impossible times is still a sentence of its scene, and the papers count it.
    every = [read_labels(path, timed=False, skip_bad_rows=True) for path in options.labels]
    examples = [example for labels in every for example in labels.examples]
    timed = [example for path in options.labels for example in _timed_examples(path)]
    report = analysis.count_scenes(examples)
    report["queries_with_usable_times"] = len(timed)
    scenes = options.scene or list(report["scenes"])[: analysis.COMPARED_SCENES]
    if unknown := [scene for scene in scenes if scene not in report["scenes"]]:
        raise VidwhenError(
            f"There is no scene {unknown[0]!r}. Run this without --scene for a list."
        )
    ratios = analysis.scene_ratios(examples, scenes)
    if len(ratios) > 1:
        report["vocabulary"] = {"scenes": list(ratios), "overlap": analysis.mean_overlap(ratios)}
    if options.plots:
        if len(ratios) > 1:
            analysis.draw_word_ratios(options.plots / "word-ratios.png", ratios)
            analysis.draw_overlap(options.plots / "vocabulary-overlap.png", ratios)
        _draw_habits(options.plots, examples, timed)
        tell(f"drew the figures in {options.plots}")
    if options.json:
        print_json(report)
        return 0
    counts = [*report["scenes"].items(), ("all", report)]
    rows = [[name[:60], f"{count['videos']:,}", f"{count['queries']:,}"] for name, count in counts]
    print_table([["scene", "videos", "queries"], *rows], left=[0])
    if len(ratios) > 1:
        mean = report["vocabulary"]["overlap"]
        print(f"Mean IoU of the vocabularies of {len(ratios)} scenes: {mean:.2f}")
    return 0


def _timed_examples(path: Path) -> list[Example]:
    try:
        labels = read_labels(path, skip_bad_rows=True)
    except VidwhenError as error:
        warn(f"no times are analysed. {error}")
        return []
    return with_durations(labels)


def _draw_habits(folder: Path, examples: list[Example], timed: list[Example]) -> None:
    from vidwhen.evaluation import analysis
    from vidwhen.text.tagging import find_tagger, tag_sentences

    if measured := [example for example in timed if example.duration]:
        analysis.draw_positions(folder / "positions.png", measured)
    else:
        warn("Where moments lie is not drawn: that needs the videos, or a `duration` column.")
    if tagger := find_tagger():
        texts = [example.text for example in examples]
        tags = tag_sentences(texts, tagger, show_progress)
        analysis.draw_long_tail(folder / "long-tail.png", texts, tags)
    else:
        warn("Nouns and verbs are not drawn: that needs a tagger, from the `train` extra.")
