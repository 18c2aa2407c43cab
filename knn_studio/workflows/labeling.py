"""Predictions for a folder of new images."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from knn_studio.model.parallel import blocks, map_blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.decisions import Decision, read_decisions, write_decisions
from knn_studio.storage.images import Source, to_png
from knn_studio.storage.opening import load_dataset
from knn_studio.workflows.evaluate import voter_count
from knn_studio.workflows.predictions import Predictions, predict
from knn_studio.workflows.query import PREVIEW_SIDE, Space

BATCH = 16


@dataclass(frozen=True, eq=False)
class Labeling:
    """The predictions' items are those of `images`, the new folder.

    The user's `corrections` are stored as edits of that folder.
    """

    images: Dataset
    predictions: Predictions
    corrections: dict[int, str]

    def corrected(self, items: Iterable[int], name: str) -> "Labeling":
        changes = dict.fromkeys(items, name)
        write_decisions(self.images, dict.fromkeys(changes, Decision(name)))
        return replace(self, corrections=self.corrections | changes)

    def source(self, item: int) -> Source:
        files = self.images.files
        return files[item] if files else to_png(self.images.preview(item, PREVIEW_SIDE))


def label_folder(space: Space, folder: Path, depth: int) -> Steps[Labeling]:
    """Every image of a folder, or of any other kind of dataset, is treated as a query."""
    depth = min(depth, voter_count(space.dataset, "test"))
    images = yield from load_dataset(folder, edits=False)
    items = np.arange(len(images.items))
    vectors = np.empty(
        (len(items), space.embedding.vectors.shape[1]), space.embedding.vectors.dtype
    )

    def encode(start: int, part: slice) -> None:
        for item in range(start + part.start, start + part.stop):
            vectors[item] = space.embedding.encode(images.original(item))

    for part in blocks(len(items), BATCH):
        yield Progress("Reading the new images", part.start, len(items))
        map_blocks(partial(encode, part.start), part.stop - part.start, BATCH // 4)
    given = np.full(len(items), UNLABELED)
    found = yield from predict(space, "Labeling", items, given, depth, vectors.__getitem__)
    decisions = read_decisions(images).items()
    return Labeling(images, found, {item: each.label for item, each in decisions if each.label})
