"""A dataset's folder, as the splits that the papers use."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress
from vidwhen.datasets.labels import Example, Labels
from vidwhen.datasets.read import plain_split, read_labels
from vidwhen.datasets.splits import hold_out
from vidwhen.features.durations import with_durations
from vidwhen.features.encoded import open_encoder
from vidwhen.features.quality import quality_named
from vidwhen.features.sources import FeatureSource, PublishedFeatures, RawVideos, locate_videos
from vidwhen.training.scenes import cluster_videos

SCENES = {
    "charades": ("Living room", "Bathroom", "Kitchen", "Bedroom"),
    "activitynet": (
        "Eating and drinking Activities",
        "Personal Care",
        "Household Activities",
        "Socializing, Relaxing, and Leisure",
        "Sports, Exercise, and Recreation",
    ),
    "youcook2": ("America", "East Asia", "South Asia", "European"),
}
"""Those that the scene-robust paper uses, in the order of its tables."""

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json")
_DATASETS = {"charades-sta": "charades", "tacos-scdm": "tacos"}
_MOST_TARGETS = 8
_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Location:
    """Where the labels and the features are. Small enough to hand to another process."""

    data: Path
    features: Path | None = None
    stride: float | None = None
    encoder: str | None = None
    quality: str | None = None
    skips_missing: bool = False
    skips_bad_rows: bool = False
    """Whether the labels of videos that have no features are left out, and not refused."""


@dataclass(frozen=True)
class Data:
    """A dataset's splits, and their features."""

    dataset: str | None
    """Set for a benchmark in its makers' own files, on which the papers report."""
    train: list[Example]
    validation: list[Example] | None
    test: list[Example]
    source: FeatureSource
    usual_test: list[Example] = field(default_factory=list)
    """Of a dataset whose test split is shifted: test labels that are like the training labels."""
    unscored: frozenset[str] | None = None
    """Set where scenes are clusters: the videos that are only ever trained on."""

    def target_scenes(self) -> list[str]:
        if self.unscored is not None:
            tested = self.test if self.dataset else self.everything()
            scenes = sorted({str(e.scene) for e in tested if e.video not in self.unscored})
        elif self.dataset in SCENES:
            known = {example.scene for example in self.test}
            scenes = [scene for scene in SCENES[self.dataset] if scene in known]
        else:
            counts = Counter(e.scene for e in self.everything() if e.scene)
            scenes = [s for s, _ in counts.most_common() if not is_catch_all(s)]
        if len(scenes) < 2:
            raise VidwhenError(
                "This experiment needs labels with at least two scenes. Add a `scene` column, or "
                "put the dataset's table of scenes beside its labels."
            )
        return scenes if self.dataset else sorted(scenes[:_MOST_TARGETS])

    def everything(self) -> list[Example]:
        return [*self.train, *(self.validation or []), *self.test, *self.usual_test]

    def clustered(self, progress: Progress) -> "Data":
        """With groups of videos that look alike in the scenes' place."""
        every = self.everything()
        videos = list(dict.fromkeys(example.video for example in every))
        group = dict(zip(videos, cluster_videos(every, videos, self.source, progress), strict=True))
        train, validation, test, usual = (
            [replace(example, scene=group[example.video]) for example in split or []]
            for split in (self.train, self.validation, self.test, self.usual_test)
        )
        unscored = frozenset(e.video for e in every if is_catch_all(e.scene) and not self.dataset)
        return Data(self.dataset, train, validation or None, test, self.source, usual, unscored)


def is_catch_all(scene: str | None) -> bool:
    return (scene or "").casefold() == "other"


def load_data(location: Location, paper: str, progress: Progress) -> Data:
    folder = location.data if location.data.is_dir() else location.data.parent
    features = location.features or next(filter(Path.is_dir, [folder / "features"]), None)
    parts = _read_parts(location.data, paper, location.skips_bad_rows)
    kind = parts[0].kind if parts[0] else ""
    examples: list[list[Example] | None] = []
    for labels in parts:
        if labels and not features:
            labels.examples = with_durations(labels)
        examples.append(
            (labels.examples if features else locate_videos(labels)) if labels else None
        )
    source: FeatureSource
    if features:
        source = PublishedFeatures(features, location.stride)
        if location.skips_missing:
            examples = _with_features(examples, source)
    else:
        assert examples[0]
        encoder = open_encoder(location.encoder, Path(examples[0][0].video), progress)
        source = RawVideos(encoder, quality_named(location.quality))
    train, validation, test, *usual = examples
    assert train is not None
    if test is None:
        train, test = hold_out(train, _TEST_SHARE, seed=0)
    dataset = _DATASETS.get(kind, kind) if kind in (*_DATASETS, *SCENES, "tacos") else None
    return Data(dataset, train, validation, test, source, (usual and usual[0]) or [])


def _with_features(
    splits: list[list[Example] | None], source: PublishedFeatures
) -> list[list[Example] | None]:
    kept = [split and [e for e in split if source.find(e.video)] for split in splits]
    for split, left in zip(splits, kept, strict=True):
        if split and not left:
            source.key(split[0])  # it says what is missing
    before, after = (sum(len(split or []) for split in every) for every in (splits, kept))
    if after < before:
        warn(f"{before - after} of {before} labels are left out: their videos have no features.")
    return kept


def _read_parts(path: Path, paper: str, skip_bad_rows: bool) -> list[Labels | None]:
    """Train, validation and test. Charades-CD has a second test split, which is not shifted."""
    read = partial(read_labels, skip_bad_rows=skip_bad_rows)
    if not path.is_dir():
        return _divide(read(path))

    def first(*names: str) -> Labels | None:
        files = (
            path / f"{name}{suffix}" for name in names for suffix in (*_TABLE_SUFFIXES, ".txt")
        )
        return next((read(file) for file in files if file.is_file()), None)

    if train := first("charades_sta_train", "charades_train", "train"):
        if train.kind == "activitynet":
            # Every val_2 video is in val_1, so neither can validate for the other.
            validation, test = None, first("val_1" if paper == "scene-robust" else "val_2")
        else:
            validation = first("charades_val", "val")
            test = first("charades_sta_test", "charades_test_ood", "test")
        if test is None:
            raise VidwhenError(f"{path}: has training labels but no test labels. Add their file.")
        return [train, validation, test, first("charades_test_iid")]
    if whole := first("youcookii_annotations_trainval", "all", "labels"):
        return _divide(whole)
    raise VidwhenError(
        f"{path}: has no labels under a known name, such as train.csv and test.csv. "
        "Name a label file, or see docs/experiments.md for each dataset's files."
    )


def _divide(labels: Labels) -> list[Labels | None]:
    def part(name: str) -> Labels | None:
        chosen = labels.only(lambda example: plain_split(example.split or "") == name)
        return chosen if chosen.examples else None

    train, validation, test = map(part, ("train", "val", "test"))
    if train and (test or validation):
        return [train, validation, test] if test else [train, None, validation]
    return [labels, None, None]
