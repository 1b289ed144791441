"""The report at the end of training: one HTML file that loads nothing else."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Span
from vidwhen.core.timeparse import format_time
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.bias import RARE_BELOW, find_rare
from vidwhen.evaluation.metrics import Answers, Conventions, score_queries
from vidwhen.evaluation.report import Scores
from vidwhen.localize.trained.manifest import REPORT
from vidwhen.localize.trained.private import beside
from vidwhen.media.probe import probe
from vidwhen.media.stills import still_at
from vidwhen.text.tagging import find_tagger, tag_sentences
from vidwhen.training.destination import write_beside
from vidwhen.training.train import TrainJob
from vidwhen.training.tuning.shifts import LEAST_CHECKED, UNSEEN_SCENES, UNUSUAL_PLACES
from vidwhen.training.tuning.trials import Gain

_METRICS = ("R1@0.3", "R1@0.5", "R1@0.7", "mIoU")
_MISSES, _FRAMES, _FRAME_HEIGHT = 6, 3, 96
_KEY = (
    "Percent, with 95% intervals over videos. R1@0.5 is how often the first answer overlaps the "
    "label by half or more. mIoU is the mean overlap. Blind guesses never see the video."
)
_SHIFTS = {
    UNUSUAL_PLACES: (
        "of those: the fifth whose moments lie where the fewest training moments do. The fixed "
        "windows are picked on these very sentences, which flatters them.",
        f"{LEAST_CHECKED} sentences of videos that were held out",
    ),
    UNSEEN_SCENES: (
        "in all, each answered by a model that was trained without its scene.",
        "the default backbone, and 200 labels from several scenes",
    ),
}


@dataclass(frozen=True)
class HeldOutResults:
    """Answers to labels that the answering model was not trained on."""

    verdict: str
    checked_on: str
    examples: Sequence[Example]
    answers: Answers
    untrained: Answers | None
    tried: Sequence[dict[str, Any]] = ()
    doubling: Gain | None = None
    """What the second half of the labels added."""
    is_kept: bool = True
    """If not, these are the answers of a trial, and the saved model gives the untrained ones."""
    names: Sequence[dict[str, Any]] = ()
    shifts: Mapping[str, dict[str, Any] | None] = field(default_factory=dict)


def write_report(
    out: Path, evidence: HeldOutResults, check: dict[str, Any], job: TrainJob, progress: Progress
) -> None:
    """The whole of it goes beside the model, whose own copy has no frames or sentences."""
    examples, conventions = evidence.examples, Conventions(job.config.tie)
    answers = {"no training": evidence.untrained, "trained": evidence.answers}
    scores = {
        n: score_queries(examples, given, conventions) for n, given in answers.items() if given
    }
    scenes = np.array([example.scene or "" for example in examples])
    by_scene = {scene: scenes == scene for scene in sorted(set(scenes.tolist()) - {""})}
    about = (
        f"Measured on {evidence.checked_on}: {len(examples)} sentences in {check['videos']} videos."
    )
    sections = {
        "Before and after": _paragraph(f"{about} {_KEY}") + _overall(check, evidence.is_kept),
        **{f"In {name}": _shifted(name, figures) for name, figures in evidence.shifts.items()},
        "Would more labels help?": _paragraph(_advice(evidence.doubling)),
        "By scene": _groups(by_scene, scores)
        if by_scene
        else _paragraph("The labels name no scenes."),
        "Rare and common words": _by_rarity(examples, job, scores, progress),
    }
    if evidence.tried:
        rows = (
            [
                trial["change"],
                f"{trial['gain']:+.1f} ± {trial['error']:.1f}",
                "yes" if trial["kept"] else "no",
            ]
            for trial in evidence.tried
        )
        sections["What was tried"] = _table(["change", "mean IoU", "kept"], rows)
    elsewhere = f"They are kept out of the model's folder, in {beside(out, REPORT).name}."
    kept = [name for name in evidence.names if name["kept"]]
    with atomic_write(out / REPORT) as file:
        page = _page(evidence.verdict, kept, sections, _paragraph(elsewhere))
        file.write(page.encode(errors="replace"))
    misses = _misses(evidence, scores["trained"], job.source.has_media)
    write_beside(out, REPORT, _page(evidence.verdict, evidence.names, sections, misses))


def _page(
    verdict: str, names: Sequence[dict[str, Any]], sections: dict[str, str], misses: str
) -> str:
    every = ({"Names": _names(names)} if names else {}) | sections | {"The worst misses": misses}
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    body = "\n".join(f"<h2>{title}</h2>\n{content}" for title, content in every.items())
    return Template(template).substitute(verdict=escape(verdict), body=body)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line("th", header) + "\n".join(line("td", row) for row in rows) + "</table>"


def _overall(check: dict[str, Any], is_kept: bool) -> str:
    def row(name: str, metrics: Any, bounds: Any = None, form: str = ".1f") -> list[str]:
        ranges = [
            f" ({round(bounds[m][0])} to {round(bounds[m][1])})" if bounds else "" for m in _METRICS
        ]
        return [
            name,
            *(
                format(metrics[m], form) + interval
                for m, interval in zip(_METRICS, ranges, strict=True)
            ),
        ]

    rows = [
        row("trained" if is_kept else "trained, and not kept", check["metrics"], check["intervals"])
    ]
    if other := check.get("comparison"):
        rows.insert(0, row("no training", other["metrics"], other["own_intervals"]))
        rows.append(row("difference", other["difference"], other["intervals"], "+.1f"))
    rows += [row(f"blind: {name}", metrics) for name, metrics in check["blind"].items()]
    return _table(["", *_METRICS], rows)


def _shifted(name: str, check: dict[str, Any] | None) -> str:
    how, needs = _SHIFTS[name]
    if check is None:
        return _paragraph(f"Not measured. That needs {needs}.")
    return _paragraph(f"{check['queries']} sentences {how}") + _overall(check, True)


def _names(names: Sequence[dict[str, Any]]) -> str:
    def row(name: dict[str, Any]) -> list[str]:
        kept = "yes, with denser frames" if name["looks_closely"] else "yes"
        scores = (f"{name[key]:.0f}" for key in ("untrained_F1", "F1"))
        return [name["text"], str(name["labels"]), *scores, kept if name["kept"] else "no"]

    header = ["", "labels", "F1, no training", "F1, taught", "kept"]
    return _table(header, map(row, names)) + _paragraph(
        "F1 is 100 when every occurrence is listed, and nothing else is. Each was looked for by a "
        "detector that had not seen it. A name that is not kept is searched like any sentence."
    )


def _advice(doubling: Gain | None) -> str:
    if doubling is None:
        return "Not measured. That needs the default backbone, and varied labels of several videos."
    measured = (
        f"Going from half of the labels to all of them changed mean IoU by {doubling.mean:+.1f} "
        f"± {doubling.error:.1f} points."
    )
    if doubling.exceeds(1):
        return f"Probably. {measured} Doubling them again usually adds a little less than that."
    return (
        f"There is no sign of it yet. {measured} If you add some, add ones like the worst misses."
    )


def _groups(groups: dict[str, Any], scores: dict[str, Scores]) -> str:
    columns = [(metric, name) for metric in ("R1@0.5", "mIoU") for name in scores]
    rows = (
        [
            group,
            str(chosen.sum()),
            *(f"{100 * scores[n][m][chosen].mean():.1f}" for m, n in columns),
        ]
        for group, chosen in groups.items()
        if chosen.any()
    )
    return _table(["", "sentences", *(f"{metric}, {name}" for metric, name in columns)], rows)


def _by_rarity(
    examples: Sequence[Example], job: TrainJob, scores: dict[str, Scores], progress: Progress
) -> str:
    if (tagger := find_tagger()) is None:
        return _paragraph("No tagger is installed.")
    texts, counted = [e.text for e in examples], Counter(e.text for e in job.examples)
    rare = find_rare(texts, counted, tag_sentences([*texts, *counted], tagger, progress))
    return _groups({"rare": rare, "common": ~rare}, scores) + _paragraph(
        f"A rare sentence has a noun or verb that the labels use under {RARE_BELOW} times."
    )


def _misses(evidence: HeldOutResults, scores: Scores, with_frames: bool) -> str:
    confidence = np.array([-answer[0].score if answer else 0 for answer in evidence.answers])
    order = np.lexsort((confidence, scores["mIoU"]))[:_MISSES]
    cards = []
    for number in order[scores["R1@0.5"][order] == 0]:
        example, sides = evidence.examples[number], []
        best = [("answer", (answer.start, answer.end)) for answer in evidence.answers[number][:1]]
        for name, span in [("label", example.spans[0]), *best]:
            frames = _frames(Path(example.video), span) if with_frames else ""
            times = f"{name}: {format_time(span[0])} to {format_time(span[1])}"
            sides.append(f"<figure>{frames}<figcaption>{times}</figcaption></figure>")
        where = escape(f"{Path(example.video).name}, {example.place}")
        cards.append(
            f"<article><p><b>{escape(example.text)}</b> <small>{where}</small></p>"
            f"<div>{''.join(sides)}</div></article>"
        )
    return "\n".join(cards) or _paragraph("There are none.")


def _frames(video: Path, span: Span) -> str:
    info, tags = probe(video), []
    for time in np.linspace(*span, 2 * _FRAMES + 1)[1::2]:
        buffer = io.BytesIO()
        pixels = still_at(video, info, min(time, info.duration), _FRAME_HEIGHT)
        Image.fromarray(pixels).save(buffer, "JPEG")
        data = base64.b64encode(buffer.getvalue()).decode()
        tags.append(
            f'<img alt="the frame at {format_time(time)}" src="data:image/jpeg;base64,{data}">'
        )
    return "".join(tags)
