"""What is wrong with a dataset. One slow survey serves every later state of its labels."""

from dataclasses import dataclass, field, replace

import numpy as np

from knn_studio.model.audit import blanks, signatures
from knn_studio.model.audit.copies import Copies
from knn_studio.model.audit.findings import TITLES as TITLES
from knn_studio.model.audit.findings import Finding as Finding
from knn_studio.model.audit.findings import Kind as Kind
from knn_studio.model.audit.findings import Ranked as Ranked
from knn_studio.model.audit.graph import Graph, link
from knn_studio.model.audit.groups import Groups, gather, rank_groups
from knn_studio.model.audit.labels import rank_labels
from knn_studio.model.audit.leaks import crossing, rank_leaks
from knn_studio.model.audit.outliers import rank_outliers
from knn_studio.model.audit.twins import Pairs, find_twins
from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks
from knn_studio.model.sampling import random_order
from knn_studio.model.scores import interval
from knn_studio.model.steps import Progress, Steps, finish
from knn_studio.model.votes import UNLABELED, Weighting, check_weighting
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.spool import Spool
from knn_studio.workflows.features.catalog import embed
from knn_studio.workflows.features.pixels import PIXELS
from knn_studio.workflows.predictions import Predictions, predict
from knn_studio.workflows.query import Space, check_k

NEIGHBORS = 20
_VALUES_PER_STEP = 1 << 21


@dataclass(frozen=True, eq=False)
class Audit:
    """The findings for one state of a dataset. `checked` of its `total` images were examined."""

    survey: "Survey"
    dataset: Dataset
    lists: dict[Kind, Ranked]

    @property
    def checked(self) -> int:
        return int((self.survey.chosen & self.dataset.included).sum())

    @property
    def total(self) -> int:
        return int(self.dataset.included.sum())

    @property
    def summary(self) -> str:
        """One sentence on what was checked."""
        sample = f"a random sample of {self.checked:,} of " if self.checked < self.total else ""
        features = self.survey.space.embedding.features.title
        return f"Checked {sample}{self.total:,} images with the features {features}."

    def outlook(self, kind: Kind) -> str:
        """What a sample says about all images, with a 95% interval; empty without a sample."""
        # A group is met through any of its members, so groups do not scale with the sample.
        if self.checked in (0, self.total) or kind == "duplicates":
            return ""
        pool = self.dataset.included.copy()
        pool[: self.dataset.train_count] &= kind != "leaks"
        if not (checked := int((pool & self.survey.chosen).sum())):
            return ""
        low, high = np.array(interval(np.array(self.lists[kind].flagged), checked)) * pool.sum()
        return f"Expect {low:,.0f} to {high:,.0f} in the whole dataset."

    def accuracy_without(
        self, leak_count: int, k: int, weighting: Weighting = "equal"
    ) -> Steps[tuple[float, float] | None]:
        """Accuracy on the checked test images, and on those left without the first leaks.

        None unless both splits have labels; the second figure is NaN if no image is left. After
        the first call for a k, only what edits have changed is searched.
        """
        check_weighting(weighting)
        dataset = self.dataset
        labeled = dataset.items.labels != UNLABELED
        tests = np.flatnonzero(labeled & self.survey.chosen)
        tests, voters = tests[tests >= dataset.train_count], labeled[: dataset.train_count].sum()
        if not (len(tests) and voters):
            return None
        check_k(k, int(voters))
        space, earlier = self.survey.space, self.survey.tested.get(k)
        space = replace(space, embedding=replace(space.embedding, dataset=dataset))
        given = dataset.items.labels[tests]
        found = yield from predict(space, "Testing", tests, given, k, earlier=earlier)
        self.survey.tested[k] = found
        right = found.at(k, weighting)[0] == found.given
        rest = right[~np.isin(tests, [leak.items[0] for leak in self.lists["leaks"][:leak_count]])]
        return float(right.mean()), float(rest.mean()) if len(rest) else np.nan


@dataclass(frozen=True, eq=False)
class Survey:
    """All that does not depend on labels. The (n,) mask `chosen` marks the images checked."""

    space: Space
    chosen: np.ndarray
    blankness: np.ndarray
    copies: Copies
    graph: Graph
    groups: Groups
    crossing: Pairs
    tested: dict[int, Predictions] = field(default_factory=dict, repr=False)  # By k.

    @property
    def checked(self) -> int:
        return int(self.chosen.sum())

    def findings(self, dataset: Dataset) -> Audit:
        """The findings for the surveyed images under the labels and exclusions of `dataset`."""
        if len(dataset.items) != len(self.chosen):
            raise InputError("This survey is of another dataset.")
        copies, labels = self.copies, dataset.items.labels
        present = dataset.included & (self.blankness < blanks.CUTOFF)
        suspects = present & self.chosen
        training = np.arange(len(labels)) < dataset.train_count
        tests = np.flatnonzero(suspects & ~training)

        def around(allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            items = np.flatnonzero(allowed & self.chosen)
            rows = self.graph.places(copies.original[items])
            return items, copies.stand_ins(allowed)[self.graph.neighbors[rows]], rows

        items, neighbors, rows = around(present)
        lists: dict[Kind, Ranked] = {
            "duplicates": rank_groups(self.groups, copies, present, suspects, labels),
            "leaks": rank_leaks(self.crossing, copies, tests, present & training, labels),
            "labels": rank_labels(*around(present & (labels != UNLABELED))[:2], labels),
            "outliers": rank_outliers(items, neighbors, self.graph.distances[rows]),
            "blanks": blanks.rank_blanks(self.blankness, dataset.included & self.chosen),
        }
        return Audit(self, dataset, lists)


def survey(space: Space, sample: int | None = None) -> Steps[Survey]:
    """Search around every image, or around `sample` random ones, in the whole dataset.

    Excluded images take part, so that the survey still holds when they are brought back.
    """
    dataset, images = space.dataset, space.dataset.items.images
    count = len(images)
    chosen = np.zeros(count, bool)
    chosen[random_order(count, sample)] = True

    blankness = np.empty(count, np.float32)
    with Spool(count, signatures.LENGTH) as spool:
        for part in blocks(count, _VALUES_PER_STEP // images[0].size):
            yield Progress("Reading images", part.start, count)
            blankness[part] = blanks.blankness(images[part])
            spool.append(signatures.signatures(images[part]))
        signed = spool.array()

    copies, filled = Copies(dataset.keys), blankness < blanks.CUTOFF
    rows, among = np.unique(copies.original[chosen & filled]), copies.distinct & filled
    vectors = space.embedding.vectors
    graph = yield from link("Finding neighbors", vectors, space.metric, rows, among, NEIGHBORS)
    opinion = None if space.embedding.features is PIXELS else graph
    likeness, pairs = yield from find_twins(signed, rows, among, dataset.train_count, opinion)
    groups = yield from gather(pairs, likeness, copies, lambda item: _quality(dataset, item))
    tests = dataset.train_count + np.flatnonzero((chosen & filled)[dataset.train_count :])
    leaks = crossing(pairs, copies, tests, dataset.train_count)
    return Survey(space, chosen, blankness, copies, graph, groups, leaks)


def _quality(dataset: Dataset, item: int) -> tuple[int, int]:
    """Among copies, the one with most pixels, then with the largest file, has lost the least."""
    if dataset.sizes is None:
        return 0, 0
    height, width = dataset.sizes[item].tolist()
    try:
        return height * width, dataset.files[item].stat().st_size
    except OSError:
        return 0, 0


def estimate_seconds(space: Space, sample: int | None = None) -> float:
    """Roughly how long `survey` takes."""
    count = len(space.dataset.items)
    return count * 2e-5 + min(sample or count, count) * (1e-4 + count * 1e-8)


def audit(dataset: Dataset, features: str = "pixels", sample: int | None = None) -> Audit:
    """Rank a dataset's duplicates, leaks, likely wrong labels, outliers and blank images."""
    embedding = embed(dataset, features)
    return finish(survey(Space(embedding, embedding.features.metric), sample)).findings(dataset)
