"""Making the best model that we know how to from some labels, and saying how good it is."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vidwhen.core.progress import Progress
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.metrics import MOMENTS_SCORED, Answers, Conventions
from vidwhen.evaluation.report import evaluate
from vidwhen.features.sources import for_each_labelled_video
from vidwhen.localize.trained.load import open_model
from vidwhen.localize.trained.manifest import REPORT, UNFINISHED
from vidwhen.search.batch import answer_examples
from vidwhen.training.config import Config, Layer, make_config, merge
from vidwhen.training.contract import Need
from vidwhen.training.dataset import check_video
from vidwhen.training.destination import TRIALS
from vidwhen.training.preparation import choose_device, number_scenes, zero_shot_for
from vidwhen.training.recipes import METHOD_DEFAULTS, VARIATIONS
from vidwhen.training.scenes import MAX_SCENES, with_scenes
from vidwhen.training.train import TrainJob, split_labels, train_model
from vidwhen.training.tuning.calibration import calibrate
from vidwhen.training.tuning.report import HeldOutResults, write_report
from vidwhen.training.tuning.trials import Gain, Trial, Trials, paired_gain

_ERRORS_TO_CHANGE, _ERRORS_TO_BEAT_UNTRAINED = 1.0, 1.65
_LABELS_FOR_METHODS = 200

Say = Callable[[str], None]


@dataclass(frozen=True)
class TrainResult:
    """What `train` says of a model."""

    verdict: str
    training: dict[str, Any]
    check: dict[str, Any]
    """As `eval` reports, on labels that the answering model was not trained on."""


def select_and_train(
    job: TrainJob, given: Layer, out: Path, progress: Progress, say: Say
) -> TrainResult:
    """`given` holds the user's own settings, which are never overruled."""
    every = [*job.examples, *(job.validation or [])]
    choose_device(job.config.device)
    is_tuned = job.config.backbone in VARIATIONS
    if is_tuned or job.source.spec.encoder_id:
        # With a progress bar, and so that a bad video is refused before any trial.
        widths: list[int] = []

        def check_one(video: VideoFeatures, numbers: list[int]) -> None:
            widths.append(video.vectors.shape[1])
            check_video(video, [every[number] for number in numbers], widths[0])

        for_each_labelled_video(every, job.source, check_one, "Watching", progress)
    if is_tuned:
        training, evidence = _search_then_train(job, given, out, progress, say)
    else:
        training, evidence = _train_as_told(job, out, progress, say)
    conventions = Conventions(job.config.tie)
    check = evaluate(
        evidence.examples, evidence.answers, conventions, evidence.untrained, "no training"
    )
    write_report(out / REPORT, evidence, check, job, progress)
    return TrainResult(evidence.verdict, training, check)


def _train_as_told(
    job: TrainJob, out: Path, progress: Progress, say: Say
) -> tuple[dict[str, Any], HeldOutResults]:
    def say_epoch(entry: dict[str, Any]) -> None:
        metric, loss = job.config.select_on, entry["losses"]["task"]
        say(
            f"epoch {entry['epoch']}: loss {loss:.3f}, "
            f"validation {metric} {entry['validation'][metric]:.1f}"
        )

    training = dict(train_model(job, out, progress, say_epoch).training)
    with warnings.catch_warnings(action="ignore"):  # training has given them
        held = split_labels(job)[1]
    answers = answer_examples(
        held, job.source, open_model(out, job.encoder), MOMENTS_SCORED, progress
    )
    untrained = _untrained_answers(job, held, progress)
    kept = f"epoch {training['kept_epoch']} of {training['epochs']}"
    verdict = f"Trained {_name(job.config)}, and kept {kept}."
    if untrained and not paired_gain(held, answers, untrained).exceeds(0):
        verdict += " It does not beat no training. The default backbone starts from there."
    how = "the validation labels, which also chose the epoch"
    return training, HeldOutResults(verdict, how, held, answers, untrained)


def _search_then_train(
    job: TrainJob, given: Layer, out: Path, progress: Progress, say: Say
) -> tuple[dict[str, Any], HeldOutResults]:
    if Need.SCENES in job.config.needs():
        number_scenes(job.config, with_scenes(job.examples, job.source, progress)[0])
    trials = Trials(job, out / UNFINISHED / TRIALS, progress)
    untrained = _untrained_answers(job, trials.examples, progress)
    best, tried = trials.run(job.config, "the usual settings"), []
    for name, change in _changes(job, given, trials):
        trial = trials.run(make_config(best.config.model_dump(), change), name)
        step = trials.gain(trial.answers, best.answers)
        kept = step.exceeds(_ERRORS_TO_CHANGE)
        best = trial if kept else best
        tried.append(
            {
                "change": name,
                "gain": round(step.mean, 2),
                "error": round(step.error, 2),
                "kept": kept,
            }
        )
        say(f"{name}: mean IoU {_show(step)}, {'kept' if kept else 'not kept'}")

    gain = trials.gain(best.answers, untrained) if untrained else None
    helps = gain is None or gain.exceeds(_ERRORS_TO_BEAT_UNTRAINED)
    doubling = (
        trials.gain(best.answers, trials.run(best.config, "half the labels", True).answers)
        if trials.can_split_by_video()
        else None
    )
    final = replace(job, config=best.config, validation=[], also_known=job.validation or [])
    if not helps:
        final = replace(
            final, config=make_config(best.config.model_dump(), {"epochs": 0, "methods": []})
        )
    elif untrained:
        final = replace(final, calibration=calibrate(best.runs, job.source, job.encoder))
    notes = {"recipe": {"checked_on": trials.how, "tried": tried, "trained": helps}}
    training = dict(train_model(replace(final, notes=notes), out, progress).training)
    verdict = _verdict(best, len(job.examples), gain, helps)
    return training, HeldOutResults(
        verdict, trials.how, trials.examples, best.answers, untrained, tried, doubling
    )


def _changes(job: TrainJob, given: Layer, trials: Trials) -> Iterator[tuple[str, Layer]]:
    """Each is tried in turn on top of the best so far."""
    yield from VARIATIONS[job.config.backbone](job.config, given, bool(job.source.spec.encoder_id))
    scenes = {example.scene for example in job.examples}
    possible = len(scenes) <= MAX_SCENES and (len(scenes) > 2 or scenes == {None})
    enough = len(job.examples) >= _LABELS_FOR_METHODS and trials.can_split_by_video()
    if "methods" not in given and possible and enough:
        yield (
            "scene-robust training",
            merge(
                METHOD_DEFAULTS,
                {"options": given.get("options", {})},
                {"methods": ["scene-robust"]},
            ),
        )


def _untrained_answers(
    job: TrainJob, examples: Sequence[Example], progress: Progress
) -> Answers | None:
    if not (localizer := zero_shot_for(job.source, job.encoder, progress)):
        return None
    return answer_examples(examples, job.source, localizer, MOMENTS_SCORED, progress)


def _verdict(best: Trial, labels: int, gain: Gain | None, helps: bool) -> str:
    trained = f"Trained {_name(best.config)} on {labels} labels."
    if gain is None:
        return trained
    if helps:
        return f"{trained} It beats no training: mean IoU {_show(gain)} points."
    return (
        f"Training on these {labels} labels does not clearly beat no training (mean IoU "
        f"{_show(gain)} points), so the saved model gives the training-free answers."
    )


def _name(config: Config) -> str:
    return " + ".join([config.backbone, *config.methods])


def _show(gain: Gain) -> str:
    return f"{gain.mean:+.1f} ± {gain.error:.1f}"
