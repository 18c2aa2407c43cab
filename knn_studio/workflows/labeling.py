"""Predictions for a folder of new images."""

from functools import partial

import numpy as np

from knn_studio.model.parallel import blocks, map_blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.evaluate import voter_count
from knn_studio.workflows.predictions import Predictions, predict
from knn_studio.workflows.query import Space

BATCH = 16


def label_images(space: Space, images: Dataset, depth: int) -> Steps[Predictions]:
    """Every item of another dataset is treated as a query."""
    depth = min(depth, voter_count(space.dataset, "test"))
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
    return (yield from predict(space, "Labeling", items, given, depth, vectors.__getitem__))
