"""A look at the contrastive samples that mining finds."""

import textwrap
from pathlib import Path

import numpy as np

from vidwhen.core.sentence import printable
from vidwhen.datasets.labels import Example
from vidwhen.datasets.negatives import mine_negatives
from vidwhen.evaluation.figures import saved_figure
from vidwhen.experiments.report import Cell, Report, Table
from vidwhen.experiments.study import Study
from vidwhen.features.sources import RawVideos
from vidwhen.text.tagging import require_tagger, tag_sentences

_SHOWN = 6
_TITLES = ("A label", "A wrong sentence for its video", "A wrong video for its sentence")


def show_negatives(study: Study, folder: Path) -> Report:
    examples, tagger = study.data.train, require_tagger()
    tags = tag_sentences([example.text for example in examples], tagger, study.progress)
    mined = mine_negatives([e.video for e in examples], [tags[e.text] for e in examples])
    sizes = {"video": (mined.videos >= 0).sum(1), "sentence": (mined.sentences >= 0).sum(1)}
    rows: dict[str, dict[str, Cell]] = {
        f"negative {name}": {
            "labels with one (%)": round(100 * float((counts > 0).mean()), 1),
            "mean pool": round(float(counts.mean()), 1),
        }
        for name, counts in sizes.items()
    }
    report = Report([Table("Mined from the training labels", rows, f"Tagged by {tagger.name}.")])
    complete = np.flatnonzero((sizes["video"] > 0) & (sizes["sentence"] > 0))
    if len(chosen := np.random.default_rng(0).permutation(complete)[:_SHOWN]):
        # Pools list other verbs first and other nouns last, so this shows one of each.
        triples = [
            (n, mined.sentences[n, 0], mined.videos[n, sizes["video"][n] - 1]) for n in chosen
        ]
        cases = [[examples[number] for number in triple] for triple in triples]
        _draw(folder / "negatives.png", cases, isinstance(study.data.source, RawVideos))
        report.figures.append(folder / "negatives.png")
    return report


def _draw(path: Path, cases: list[list[Example]], with_frames: bool) -> None:
    from vidwhen.media.probe import probe
    from vidwhen.media.stills import still_at

    with saved_figure(path, 11, (2.2 if with_frames else 0.8) * len(cases) + 0.4) as figure:
        grid = figure.subplots(len(cases), 3, squeeze=False)
        for axes, title in zip(grid[0], _TITLES, strict=True):
            axes.set_title(title, fontweight="bold", loc="left")
        for row, (label, sentence, video) in zip(grid, cases, strict=True):
            for axes, shown, said in zip(
                row, (label, label, video), (label, sentence, label), strict=True
            ):
                axes.set_axis_off()
                name, text = (
                    Path(shown.video).name,
                    textwrap.fill(printable(said.text), 50, max_lines=2),
                )
                about = f", where: {shown.text}" if shown is video else ""
                source = textwrap.shorten(printable(f"video {name}{about}"), 58)
                top = -0.03 if with_frames else 0.9
                axes.text(0, top, f"{text}\n({source})", va="top", transform=axes.transAxes)
                if with_frames:
                    file = Path(shown.video)
                    axes.imshow(still_at(file, probe(file), sum(shown.spans[0]) / 2, 160))
                    axes.set_anchor("W")
