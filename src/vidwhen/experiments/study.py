"""One experiment's runs, and their results by row and seed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Example
from vidwhen.datasets.splits import hold_out
from vidwhen.evaluation.bias import NOUNS, VERBS
from vidwhen.evaluation.metrics import Conventions, score_queries
from vidwhen.evaluation.report import Scores
from vidwhen.experiments.data import Data, Location, load_data
from vidwhen.experiments.protocols import fixed_split
from vidwhen.experiments.runs import (
    complete,
    complete_on_cluster,
)
from vidwhen.features.sources import for_each_labelled_video
from vidwhen.training.config import Config, Layer, merge
from vidwhen.training.contract import Need
from vidwhen.training.extra_labels import describe_extra
from vidwhen.training.preparation import check_text_features
from vidwhen.training.recipes import PRESETS, choose_config
from vidwhen.training.runs import Fold, Run, describe_inputs, sample_features

NO_PAPER = ""
"""An experiment that has none trains as `train` does."""


@dataclass(frozen=True)
class Row:
    """One line of a table: its settings, and how its labels are split."""

    name: str
    layer: Layer
    headline: bool = False
    """Headline rows get every seed. The others get fewer."""
    protocol: Callable[[Data], list[Fold]] = fixed_split
    spoiled: tuple[str, ...] = ()
    """The bias report's trials in which it is scored too."""
    share: float = 1.0
    """Of each fold's training videos."""


@dataclass(frozen=True)
class SeedResult:
    """One row at one seed, over all its folds. Examples are in one order for every row."""

    runs: list[Run]
    examples: list[Example]
    answers: list[list[Moment]]
    scores: Scores


Results = dict[str, list[SeedResult]]
"""By row, then by seed."""


def in_one_order(
    runs: Sequence[Run], answers: Sequence[list[list[Moment]]]
) -> tuple[list[Example], list[list[Moment]]]:
    """All the runs' test labels, and the answers to them, however folds divide them."""
    pairs = [
        pair
        for run, given in zip(runs, answers, strict=True)
        for pair in zip(run.fold.test, given, strict=True)
    ]
    pairs.sort(key=lambda pair: (pair[0].video, pair[0].text, pair[0].spans))
    return [example for example, _ in pairs], [answer for _, answer in pairs]


@dataclass
class Study:
    """An experiment's data and settings, which trains and scores the rows asked of it."""

    paper: str
    location: Location
    out: Path
    settings: Layer
    seeds: tuple[int, int]
    """For headline rows, and for the others."""
    jobs: int
    progress: Progress
    ray: str | None = None
    keeps_last_epoch: bool = False
    """Then nothing is held out, or scored between epochs."""
    used: list[Run] = field(default_factory=list)
    extra_note: str = ""
    """How many extra labels the first run has."""

    def __post_init__(self) -> None:
        if self.settings.get("methods"):
            raise VidwhenError(
                "methods: each row of an experiment has its own. Take them out of the config."
            )

    @cached_property
    def data(self) -> Data:
        return load_data(self.location, self.paper, self.progress)

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.config({}).tie)

    def backbones(self, *usual: str) -> tuple[str, ...]:
        """The user's choice takes the place of an experiment's own."""
        return (self.settings["backbone"],) if "backbone" in self.settings else usual

    def reads_proposals(self) -> bool:
        return bool(self.data.source.spec.encoder_id) and Need.ANCHOR in self.config({}).needs()

    def require_even_clips(self) -> None:
        if self.reads_proposals():
            raise VidwhenError(
                f"This experiment cannot measure {self.config({}).backbone}, which reads proposals "
                "on raw video. Choose another backbone."
            )

    def config(self, layer: Layer, seed: int = 0, share: float = 1.0) -> Config:
        """The paper's preset for a benchmark, or else `train`'s defaults; then the user's."""
        base: dict[str, Any] = {"spare_words": 0}
        if self.paper != NO_PAPER:
            base |= {"tie": ">", "backbone": "dtsg", "methods": []}
        if self.paper == "scene-robust":
            base |= {"backbone": "vslbase", "balance_scenes": True}
        if (preset := f"{self.paper}/{self.data.dataset}") in PRESETS:
            base["preset"] = preset
        given = merge(base, self.settings, layer)
        return choose_config(
            math.ceil(share * len(self.data.train)),
            given,
            {"seed": given.get("seed", 0) + seed},
            encoded=self.paper == NO_PAPER and bool(self.data.source.spec.encoder_id),
        )

    def run(self, rows: Sequence[Row]) -> Results:
        """Rows that get no seeds are left out."""
        folds = {protocol: self._folds(protocol) for protocol in {row.protocol for row in rows}}
        plan = {
            row.name: [self._runs(row, folds[row.protocol], seed) for seed in range(seeds)]
            for row in rows
            if (seeds := self.seeds[not row.headline])
        }
        if not plan:
            raise VidwhenError("This experiment has no headline rows. Raise --other-seeds.")
        runs = [run for by_seed in plan.values() for folds in by_seed for run in folds]
        if (config := runs[0].config).extra and not self.used:
            fold = runs[0].fold
            self.extra_note = describe_extra(config, self.data.source, fold.train, fold.test)
        self.used += runs
        if self.data.source.spec.encoder_id and not all(run.is_done() for run in runs):
            # Once, here, rather than in every process at the same time.
            every = self.data.everything()
            for_each_labelled_video(
                every, self.data.source, lambda *_: None, "Watching", self.progress
            )
        if self.ray:
            complete_on_cluster(runs, (self.location, self.paper), self.ray, self.progress)
        else:
            complete(runs, self.data.source, (self.location, self.paper), self.jobs, self.progress)
        return {name: [self._outcome(folds) for folds in by_seed] for name, by_seed in plan.items()}

    def _folds(self, protocol: Callable[[Data], list[Fold]]) -> list[Fold]:
        folds = protocol(self.data)
        return [replace(fold, validation=[]) for fold in folds] if self.keeps_last_epoch else folds

    def _runs(self, row: Row, folds: list[Fold], seed: int) -> list[Run]:
        config = self.config(row.layer, seed, row.share)
        if row.share < 1:
            folds = [replace(f, train=hold_out(f.train, 1 - row.share, seed=0)[0]) for f in folds]
        check_text_features(config, self.data.source)
        inputs = describe_inputs(config, self._features, self.location.encoder)
        root = self.out / "runs"
        # A sentence of nouns alone, or verbs alone, has no precomputed features.
        spoiled = tuple(
            t for t in row.spoiled if not (config.text_features and t in (NOUNS, VERBS))
        )
        # Drawing the curves takes as long as a small run's epoch, so a row draws them once.
        return [
            Run(config, fold, inputs, root, spoiled, keeps_history=seed == number == 0)
            for number, fold in enumerate(folds)
        ]

    @cached_property
    def _features(self) -> str:
        return sample_features(self.data.train, self.data.source, self.progress)

    def _outcome(self, runs: list[Run]) -> SeedResult:
        examples, answers = in_one_order(runs, [run.answers() for run in runs])
        return SeedResult(
            runs, examples, answers, score_queries(examples, answers, self.conventions)
        )
