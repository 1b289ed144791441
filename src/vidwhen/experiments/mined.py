"""A look at the contrastive samples that mining finds."""

import textwrap
from collections import Counter
from pathlib import Path

import numpy as np

from vidwhen.core.sentence import printable
from vidwhen.datasets.labels import Example
from vidwhen.datasets.negatives import Numbers, mine_negatives, random_negatives
from vidwhen.evaluation.figures import saved_figure
from vidwhen.experiments.report import Cell, Report, Table
from vidwhen.experiments.study import Study
from vidwhen.features.sources import RawVideos
from vidwhen.text.tagging import NOUN, VERB, Tagged, require_tagger, tag_sentences

_SHOWN = 6
_TITLES = ("A label", "A wrong sentence for its video", "A wrong video for its sentence")


def show_negatives(study: Study, folder: Path) -> Report:
    examples, tagger = study.data.train, require_tagger()
    tags = tag_sentences([example.text for example in examples], tagger, study.progress)
    videos = [example.video for example in examples]
    mined = mine_negatives(videos, [tags[e.text] for e in examples])
    rows: dict[str, dict[str, Cell]] = {
        name: _describe(partners, [tags[example.text] for example in examples])
        for name, partners in (("mined", mined), ("random", random_negatives(videos)))
    }
    report = Report([Table("Negatives of the training labels", rows, f"Tagged by {tagger.name}.")])
    complete = np.flatnonzero((mined[:, :2] >= 0).all(axis=1))
    if len(chosen := np.random.default_rng(0).permutation(complete)[:_SHOWN]):
        # The first round keeps the verbs if it can, and the second the nouns.
        triples = [(number, *mined[number, :2]) for number in chosen]
        cases = [[examples[number] for number in triple] for triple in triples]
        _draw(folder / "negatives.png", cases, isinstance(study.data.source, RawVideos))
        report.figures.append(folder / "negatives.png")
    return report


def _describe(partners: Numbers, tags: list[Tagged]) -> dict[str, Cell]:
    words = [set(tagged.lemmas_of(NOUN, VERB)) for tagged in tags]
    counts = Counter(word for own in words for word in own)
    everywhere = {word for word, count in counts.items() if 2 * count > len(words)}
    near = [
        bool(words[label] & words[partners[label, draw]] - everywhere)
        for label, draw in np.argwhere(partners >= 0)
    ]
    return {
        "labels with one (%)": round(100 * float((partners >= 0).any(axis=1).mean()), 1),
        "draws that find one (%)": round(100 * len(near) / partners.size, 1),
        "that share a noun or verb (%)": round(100 * sum(near) / max(len(near), 1), 1),
    }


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
