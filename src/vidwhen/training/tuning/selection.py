"""Making the best model that we know how to from some labels, and saying how good it is."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress
from vidwhen.core.sentence import quote
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example, count_labels
from vidwhen.evaluation.metrics import MOMENTS_SCORED, Answers, Conventions
from vidwhen.evaluation.report import evaluate
from vidwhen.features.dense import DENSE
from vidwhen.features.sources import for_each_labelled_video
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.trained.manifest import UNFINISHED, ModelManifest
from vidwhen.localize.trained.taught import Taught, name_key
from vidwhen.search.batch import answer_examples
from vidwhen.training.answering import open_trained
from vidwhen.training.config import Config, Layer, make_config
from vidwhen.training.contract import Need
from vidwhen.training.dataset import check_video
from vidwhen.training.destination import TRIALS
from vidwhen.training.extra_labels import describe_extra
from vidwhen.training.fine_tuning import taught_further
from vidwhen.training.neighbourhoods import is_few_names, sentence_digests, sentences_like
from vidwhen.training.preparation import choose_device, number_scenes, zero_shot_for
from vidwhen.training.recipes import VARIATIONS, is_tuned, with_method
from vidwhen.training.scenes import MAX_SCENES, with_scenes
from vidwhen.training.train import TOO_FEW, TrainJob, split_labels, train_model
from vidwhen.training.tuning import shifts
from vidwhen.training.tuning.names import Lesson, teach_names
from vidwhen.training.tuning.report import HeldOutResults, write_report
from vidwhen.training.tuning.trials import Gain, Trial, Trials, choose_splits, paired_gain

_ERRORS_TO_CHANGE, _ERRORS_TO_BEAT_UNTRAINED = 1.0, 1.65
_LABELS_FOR_METHODS = 200
_NAMES_LISTED = 6

Say = Callable[[str], None]


@dataclass(frozen=True)
class TrainResult:
    """What `train` says of a model."""

    verdict: str
    training: dict[str, Any]
    check: dict[str, Any]
    """As `eval` reports, on labels that the answering model was not trained on."""
    shifts: Mapping[str, dict[str, Any] | None]
    """The same, in unusual places and in unseen scenes, where that could be measured."""


def select_and_train(
    job: TrainJob, given: Layer, out: Path, progress: Progress, say: Say
) -> TrainResult:
    """`given` holds the user's own settings, which are never overruled."""
    every = [*job.examples, *(job.validation or [])]
    choose_device(job.config.device)
    if job.config.extra:
        say(describe_extra(job.config, job.source, job.examples, job.validation or []))
    searches = is_tuned(job.config, bool(job.source.spec.encoder_id))
    if searches or job.source.spec.encoder_id:
        # With a progress bar, and so that a bad video is refused before any trial.
        widths: list[int] = []

        def check_one(video: VideoFeatures, numbers: list[int]) -> None:
            widths.append(video.vectors.shape[1])
            check_video(video, [every[number] for number in numbers], widths[0])

        for_each_labelled_video(every, job.source, check_one, "Watching", progress)
    if searches:
        training, evidence = _search_then_train(job, given, out, progress, say)
    else:
        training, evidence = _train_as_told(job, out, progress, say)
    conventions = Conventions(job.config.tie)
    min_score = MATCH_SCORE if evidence.names else None
    check = evaluate(
        evidence.examples,
        evidence.answers,
        conventions,
        evidence.untrained,
        "no training",
        min_score,
    )
    write_report(out, evidence, check, job, progress)
    return TrainResult(evidence.verdict, training, check, evidence.shifts)


def _train_as_told(
    job: TrainJob, out: Path, progress: Progress, say: Say
) -> tuple[dict[str, Any], HeldOutResults]:
    def say_epoch(entry: dict[str, Any]) -> None:
        metric, loss = job.config.select_on, entry["losses"]["task"]
        say(
            f"epoch {entry['epoch']}: loss {loss:.3f}, "
            f"validation {metric} {entry['validation'][metric]:.1f}"
        )

    texts = [example.text for example in job.examples]
    scorer = zero_shot_for(job.source, job.encoder, progress)
    if scorer and (taught := _taught_before(job.config)):
        job = replace(job, taught=taught_further(taught, texts, scorer))
    elif scorer and is_few_names(texts):
        job = replace(job, taught=Taught(sentences=sentence_digests(texts)))
    training = dict(train_model(job, out, progress, say_epoch).training)
    with warnings.catch_warnings(action="ignore"):  # training has given them
        train, held, _ = split_labels(job)
    answers = answer_examples(
        held, job.source, open_trained(out, job.config, job.encoder, held), MOMENTS_SCORED, progress
    )
    untrained = _untrained_answers(job, held, progress)
    kept = f"epoch {training['kept_epoch']} of {training['epochs']}"
    if training.get("averaged"):
        kept = "the mean of its weights"
    verdict = f"Trained {_name(job.config)}, and kept {kept}."
    if untrained and not paired_gain(held, answers, untrained).exceeds(0):
        verdict += " It does not beat no training. The default backbone starts from there."
    how = "the validation labels, which also chose the epoch"
    places = shifts.in_unusual_places([(train, held)], answers, job, progress)
    checks = {shifts.UNUSUAL_PLACES: places, shifts.UNSEEN_SCENES: None}
    return training, HeldOutResults(verdict, how, held, answers, untrained, shifts=checks)


def _taught_before(config: Config) -> Taught | None:
    return ModelManifest.read(Path(config.start_from)).taught if config.start_from else None


def _search_then_train(
    job: TrainJob, given: Layer, out: Path, progress: Progress, say: Say
) -> tuple[dict[str, Any], HeldOutResults]:
    """Names get detectors of their own. The network is tried on the labels that are left."""
    if Need.SCENES in job.config.needs():
        number_scenes(job.config, with_scenes(job.examples, job.source, progress)[0])
    scorer, lessons = zero_shot_for(job.source, job.encoder, progress), list[Lesson]()
    if scorer:
        lessons = teach_names(job.examples, job.validation or [], job.source, scorer, progress, say)
    kept = [lesson for lesson in lessons if lesson.helps]
    rest = _without_names(job, kept)
    config, evidence = job.config, HeldOutResults("", "", [], [], [], is_kept=False)
    if choose_splits(rest)[0]:
        config, evidence = _tune_network(rest, given, out, progress, say)
    elif not kept:
        raise VidwhenError(TOO_FEW)

    final = replace(
        rest if evidence.is_kept else job, validation=[], also_known=job.validation or []
    )
    if not evidence.is_kept:
        config = make_config(config.model_dump(), {"epochs": 0, "methods": []})
    if scorer:
        texts = [example.text for example in rest.examples] if evidence.is_kept else []
        taught = Taught(
            tuple(lesson.name for lesson in kept),
            FeatureSpec.of(scorer.encoder.info, DENSE),
            sentence_digests(texts),
            sentences_like(texts, scorer),
        )
        final = replace(final, taught=taught)
    evidence = replace(_with_names(evidence, kept), names=[lesson.to_json() for lesson in lessons])
    recipe: dict[str, Any] = {
        "checked_on": evidence.checked_on,
        "tried": evidence.tried,
        "names": evidence.names,
    }
    recipe |= {"trained": evidence.is_kept}
    # A name that is not kept is only one of the user's sentences.
    notes = {"recipe": recipe | {"names": [name for name in evidence.names if name["kept"]]}}
    manifest = train_model(replace(final, config=config, notes=notes), out, progress)
    return {**manifest.training, "recipe": recipe}, evidence


def _without_names(job: TrainJob, kept: Sequence[Lesson]) -> TrainJob:
    keys = {name_key(lesson.name.text) for lesson in kept}

    def others(examples: Sequence[Example]) -> list[Example]:
        return [example for example in examples if name_key(example.text) not in keys]

    validation = None if job.validation is None else others(job.validation)
    return replace(job, examples=others(job.examples), validation=validation)


def _with_names(network: HeldOutResults, kept: Sequence[Lesson]) -> HeldOutResults:
    """The results of the model that is saved: its names', and those of the other sentences."""
    if not kept:
        return network
    untrained = network.untrained or []
    listed = ", ".join(quote(lesson.name.text, 40) for lesson in kept[:_NAMES_LISTED])
    if len(kept) > _NAMES_LISTED:
        listed += f" and {len(kept) - _NAMES_LISTED} more"
    others = (
        network.verdict if network.is_kept else "Other sentences get the training-free answers."
    )
    return replace(
        network,
        verdict=f"Learned {listed}. It beats no training on each of those. {others}",
        checked_on="labels answered by a model that never saw them",
        examples=[*(e for lesson in kept for e in lesson.taught.examples), *network.examples],
        answers=[
            *(answer for lesson in kept for answer in lesson.taught.answers),
            *(network.answers if network.is_kept else untrained),
        ],
        untrained=[*(answer for lesson in kept for answer in lesson.untrained.answers), *untrained],
        is_kept=True,
    )


def _tune_network(
    job: TrainJob, given: Layer, out: Path, progress: Progress, say: Say
) -> tuple[Config, HeldOutResults]:
    trials = Trials(job, root := out / UNFINISHED / TRIALS, progress)
    untrained = _untrained_answers(job, trials.examples, progress)
    best, tried = trials.run(job.config, "the usual settings"), []
    for name, change in _changes(job, given, trials):
        methods = {"methods": [*best.config.methods, *change.get("methods", ())]}
        trial = trials.run(make_config(best.config.model_dump(), change, methods), name)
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
    verdict = _verdict(best, count_labels(job.examples), gain, helps)
    results = HeldOutResults(
        verdict, trials.how, trials.examples, best.answers, untrained, tried, doubling, helps
    )
    if not helps:
        return best.config, results
    places, scenes = shifts.in_unusual_places(trials.splits, best.answers, job, progress), None
    if _has_enough(job, trials) and (
        splits := shifts.split_by_scene(job, best.config, len(trials.splits), progress)
    ):
        unseen = Trials(job, root, progress, splits).run(best.config, shifts.UNSEEN_SCENES)
        scenes = shifts.beside_blind(splits, unseen.answers, best.config)
    checks = {shifts.UNUSUAL_PLACES: places, shifts.UNSEEN_SCENES: scenes}
    return best.config, replace(results, shifts=checks)


def _has_enough(job: TrainJob, trials: Trials) -> bool:
    """For scenes to be told apart."""
    return len(job.examples) >= _LABELS_FOR_METHODS and trials.can_split_by_video()


def _changes(job: TrainJob, given: Layer, trials: Trials) -> Iterator[tuple[str, Layer]]:
    """Each is tried in turn on top of the best so far."""
    yield from VARIATIONS[job.config.backbone](job.config, given, bool(job.source.spec.encoder_id))
    scenes = {example.scene for example in job.examples}
    possible = len(scenes) <= MAX_SCENES and (len(scenes) > 2 or scenes == {None})
    if "methods" not in given and possible and _has_enough(job, trials):
        yield "scene-robust training", with_method("scene-robust", given)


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
