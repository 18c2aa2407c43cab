"""How accurate k-NN is on a dataset, and which k is best."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.metrics import Metric
from knn_studio.model.sampling import random_order
from knn_studio.model.scores import Confusion
from knn_studio.model.steps import Progress, Steps, finish
from knn_studio.model.votes import UNLABELED, Weighting, check_weighting
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.features.catalog import embed
from knn_studio.workflows.predictions import Predictions, predict
from knn_studio.workflows.query import Space, check_k

Trial = Literal["train", "test"]
Trials = dict[Trial, Predictions]
TITLES: dict[Trial, str] = {"train": "Leave-one-out", "test": "Test"}
LARGEST_RECOMMENDED_K = 100


def trial_items(space: Space, trial: Trial, sample: int | None = None) -> np.ndarray:
    """The labeled images of a trial in a random order, so that any first few are a fair sample.

    Features that were learned from the training labels are judged on their held-out images.
    """
    dataset, unseen = space.dataset, space.embedding.unseen
    chosen = dataset.items.labels != UNLABELED
    chosen[: dataset.train_count] &= trial == "train" and (True if unseen is None else unseen)
    chosen[dataset.train_count :] &= trial == "test"
    return np.flatnonzero(chosen)[random_order(int(chosen.sum()), sample)]


def voter_count(dataset: Dataset, trial: Trial) -> int:
    """How many neighbors an image of a trial can have."""
    labeled = int((dataset.train.labels != UNLABELED).sum())
    if not labeled:
        raise InputError("Evaluation needs labeled training images: a folder for each class.")
    return labeled - (trial == "train")


def run_trial(
    space: Space,
    trial: Trial,
    depth: int,
    sample: int | None = None,
    earlier: Predictions | None = None,
) -> Steps[Predictions]:
    depth, items = min(depth, voter_count(space.dataset, trial)), trial_items(space, trial, sample)
    if not (depth and len(items)):
        raise InputError("Leave-one-out needs at least two labeled training images.")
    return predict(
        space, TITLES[trial], items, space.dataset.items.labels[items], depth, earlier=earlier
    )


def run_trials(
    space: Space, depth: int, sample: int | None = None, earlier: Trials | None = None
) -> Steps[Trials]:
    """Every trial that the dataset allows, by turns, so that their curves fill in together.

    What still holds of `earlier` trials, from before an edit, is kept.
    """
    trials = [t for t in TITLES if voter_count(space.dataset, t) and len(trial_items(space, t))]
    runs = {
        trial: run_trial(space, trial, depth, sample, (earlier or {}).get(trial))
        for trial in trials or TITLES
    }
    total = sum(len(trial_items(space, trial, sample)) for trial in runs)
    found: Trials = {}
    while runs:
        for trial, run in list(runs.items()):
            if (now := next(run, None)) is None:
                del runs[trial]
            elif now.partial:
                found = found | {trial: now.partial}
            yield Progress("Evaluating", sum(map(len, found.values())), total, found)
    return found


def recommend(accuracy: np.ndarray) -> int:
    """The k with the best leave-one-out accuracy; of equals, the smallest."""
    return int(accuracy[:LARGEST_RECOMMENDED_K].argmax()) + 1


def majority_class(dataset: Dataset) -> int:
    labels = dataset.train.labels
    return int(np.bincount(labels[labels != UNLABELED]).argmax())


def caveats(space: Space) -> list[str]:
    """What a reader of the figures should know about this dataset."""
    dataset, notes = space.dataset, []
    sizes = np.bincount(dataset.train.labels + 1, minlength=len(dataset.classes) + 1)[1:]
    if unlabeled := int(((dataset.items.labels == UNLABELED) & dataset.included).sum()):
        notes.append(f"Unlabeled images ({unlabeled:,}) neither vote nor count.")
    if np.count_nonzero(sizes) == 1:
        notes.append("The training images have one class, so it is every prediction.")
    for size, consequence in (
        (0, "No training images, so never predicted"),
        (1, "One training image, so always wrong when it is left out"),
    ):
        if names := [dataset.classes[label] for label in np.flatnonzero(sizes == size)]:
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            notes.append(f"{consequence}: {', '.join(names[:3])}{more}.")
    if space.embedding.unseen is not None:
        notes.append(
            "Leave-one-out flatters features that were trained on the same labels, so it counts "
            "only the images that the network held out."
        )
    return notes


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The figures at one k. `curve` has the accuracy at k = 1, 2, and so on."""

    k: int
    recommended: bool
    trial: Trial
    confusion: Confusion
    baseline: float
    curve: np.ndarray
    notes: list[str]

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy


def estimate_seconds(space: Space, recommending: bool, sample: int | None = None) -> float:
    """Roughly how long `assess` takes: about 10 ns for each image and training image."""
    train, test = (len(trial_items(space, trial, sample)) for trial in TITLES)
    return (test + train * (recommending or not test)) * space.dataset.train_count * 1e-8


def assess(
    space: Space, k: int | None, votes: Weighting, sample: int | None = None
) -> Steps[Evaluation]:
    """`evaluate` with progress."""
    check_weighting(votes)
    dataset, recommended, notes = space.dataset, k is None, caveats(space)
    trial: Trial = "test" if len(trial_items(space, "test")) else "train"
    if k is None:
        found = yield from run_trial(space, "train", LARGEST_RECOMMENDED_K, sample)
        k = recommend(found.accuracy(votes))
    elif most := voter_count(dataset, trial):
        check_k(k, most)
    if trial == "test" or not recommended:
        found = yield from run_trial(
            space, trial, LARGEST_RECOMMENDED_K if recommended else k, sample
        )
    if len(found) < (whole := len(trial_items(space, trial))):
        notes.append(
            f"These figures are from a random sample of {len(found):,} of {whole:,} images."
        )
    confusion = Confusion.of(found.given, found.at(k, votes)[0], len(dataset.classes))
    baseline = confusion.baseline(majority_class(dataset))
    return Evaluation(k, recommended, trial, confusion, baseline, found.accuracy(votes), notes)


def evaluate(
    dataset: Dataset,
    k: int | None = None,
    *,
    features: str = "pixels",
    metric: Metric | None = None,
    votes: Weighting = "equal",
    sample: int | None = None,
) -> Evaluation:
    """Accuracy on the labeled test images, or by leave-one-out where there are none.

    Without a k, leave-one-out on the training images chooses it.
    """
    embedding = embed(dataset, features)
    space = Space(embedding, metric or embedding.features.metric)
    return finish(assess(space, k, votes, sample))
