"""The searches behind the Evaluate view, and the curves that are kept. No widgets."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from knn_studio.model.metrics import Metric
from knn_studio.model.scores import Confusion
from knn_studio.model.steps import Progress
from knn_studio.model.votes import Weighting
from knn_studio.ui.context import Context
from knn_studio.ui.evaluate.newimages import NewImages
from knn_studio.ui.jobs import Job
from knn_studio.ui.state import LARGE, MAX_K
from knn_studio.workflows.evaluate import Trial, Trials, recommend, run_trials
from knn_studio.workflows.features.base import Embedding
from knn_studio.workflows.labeling import label_images
from knn_studio.workflows.predictions import Predictions

Key = tuple[Embedding, Metric]
KEPT_SEARCHES = 3
SAMPLE = 2_000


@dataclass(frozen=True, eq=False)
class Curves:
    """Accuracy against k in one space, for each trial and weighting."""

    key: Key
    number: int  # In order of appearance; it picks the color.
    accuracy: dict[tuple[Trial, Weighting], np.ndarray]
    complete: bool

    @property
    def title(self) -> str:
        embedding, metric = self.key
        return f"{embedding.features.title}, {'cosine' if metric == 'cosine' else metric.upper()}"

    def best(self, weighting: Weighting) -> tuple[int, float, float] | None:
        """The recommended k, with its leave-one-out and test accuracy (NaN if there is no test)."""
        if (train := self.accuracy.get(("train", weighting))) is None:
            return None
        k, test = recommend(train), self.accuracy.get(("test", weighting))
        return k, train[k - 1], np.nan if test is None else test[k - 1]


class Evaluating(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._studio = context.studio
        self.trials: Trials = {}
        self.curves: dict[Key, Curves] = {}
        self.new: NewImages | None = None
        self.labeling: Predictions | None = None  # For the new images.
        self.problem = ""
        self.seconds = 0.0  # How long the last search took.
        self.sample: int | None = None
        self._wanted: Trial = "test"
        self._finished: dict[Key, Trials] = {}
        self._outdated: dict[tuple[str, Metric], Trials] = {}  # By an edit, and mostly still true.
        self._active, self._started = False, False
        self.job, self.opening, self.labeling_job = Job(self), context.job(self), context.job(self)
        self.job.progressed.connect(self._advance)
        self.job.failed.connect(self._fail)
        self._studio.dataset_changed.connect(self._start_over)
        self._studio.labels_changed.connect(self._follow_edit)
        self._studio.space_changed.connect(self._switch)
        self._studio.vote_changed.connect(self.changed)
        self._start_over()

    @property
    def key(self) -> Key:
        assert self._studio.embedding
        return self._studio.embedding, self._studio.metric

    @property
    def complete(self) -> bool:
        return bool(self.trials) and self.key in self._finished

    @property
    def trial(self) -> Trial:
        """The trial whose figures are shown."""
        return self._wanted if self._wanted in self.trials else next(iter(self.trials), "train")

    @property
    def shown(self) -> Predictions | None:
        return self.trials.get(self.trial)

    def verdicts(self, found: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """Each image's prediction and its share of the vote, at the k and weighting in use."""
        return found.at(min(self._studio.k, found.depth), self._studio.weighting)

    def confusion(self) -> Confusion | None:
        if not (self.shown and self._studio.dataset):
            return None
        predicted, _ = self.verdicts(self.shown)
        return Confusion.of(self.shown.given, predicted, len(self._studio.dataset.classes))

    def ranking(self) -> list[Curves]:
        """The spaces, the best by leave-one-out first."""
        weighting = self._studio.weighting
        return sorted(self.curves.values(), key=lambda each: -(each.best(weighting) or (0, 0))[1])

    def show_trial(self, trial: Trial) -> None:
        self._wanted = trial
        self.changed.emit()

    def set_active(self, active: bool) -> None:
        """Searches start only while the view is shown. One that is running goes on."""
        self._active = active
        if active and not self._started:
            self._search()

    def evaluate_all(self) -> None:
        """Search again: after a cancel, or over all images and not a sample."""
        if self.complete:
            self.sample, self._finished, self.curves = None, {}, {}
        self._switch()

    def open_new(self, folder: Path) -> None:
        def keep(new: NewImages) -> None:
            self.new, self.labeling = new, None
            self._label()
            self.changed.emit()

        self.opening.start(lambda: NewImages.read(folder, self.changed.emit), keep)

    def _label(self) -> None:
        def keep(found: Predictions) -> None:
            self.labeling = found
            self.changed.emit()

        if new := self.new:
            space = self._studio.space
            self.labeling_job.start(lambda: label_images(space, new.images, MAX_K), keep)

    def _start_over(self) -> None:
        self.opening.cancel()
        dataset = self._studio.dataset
        self.sample = SAMPLE if dataset and dataset.train_count > LARGE else None
        self._finished, self._outdated, self.curves, self.new = {}, {}, {}, None
        self._switch()

    def _follow_edit(self) -> None:
        self._outdated |= {_named(key): trials for key, trials in self._finished.items()}
        self._finished, self.curves = {}, {}
        self._switch()

    def _switch(self) -> None:
        self.job.cancel()
        self.labeling_job.cancel()
        self.curves = {key: each for key, each in self.curves.items() if each.complete}
        self.trials, self.labeling, self.problem, self._started = {}, None, "", False
        if self._active:
            self._search()
        self.changed.emit()

    def _search(self) -> None:
        if not self._studio.dataset:
            return
        self._started, space, sample = True, self._studio.space, self.sample
        self._label()
        if self.key in self._finished:
            self._finish(self._finished.pop(self.key))
        else:
            began, earlier = time.monotonic(), self._outdated.get(_named(self.key))

            def finish(trials: Trials) -> None:
                self.seconds = self.seconds if earlier else time.monotonic() - began
                self._finish(trials)

            self.job.start(lambda: run_trials(space, MAX_K, sample, earlier), finish)

    def _advance(self, now: Progress) -> None:
        if now.partial:
            self._show(now.partial)

    def _finish(self, trials: Trials) -> None:
        self._finished = dict([*self._finished.items(), (self.key, trials)][-KEPT_SEARCHES:])
        self._outdated.pop(_named(self.key), None)
        while len(self._outdated) + len(self._finished) > KEPT_SEARCHES:
            del self._outdated[next(iter(self._outdated))]
        self._show(trials)

    def _show(self, trials: Trials) -> None:
        self.trials, known = trials, self.curves.get(self.key)
        if self.complete or not (known and known.complete):
            accuracy = {
                (trial, weighting): found.accuracy(weighting)
                for trial, found in trials.items()
                for weighting in found.correct
            }
            number = known.number if known else len(self.curves)
            self.curves[self.key] = Curves(self.key, number, accuracy, self.complete)
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.problem = message
        self.changed.emit()


def _named(key: Key) -> tuple[str, Metric]:
    """An edit replaces every embedding, but leaves its name."""
    return key[0].features.name, key[1]
