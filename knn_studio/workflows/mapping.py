"""From a dataset's vectors to a map: a PCA picture at once, which settles into t-SNE."""

import time
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from knn_studio.model.layout.projection import project
from knn_studio.model.parallel import blocks
from knn_studio.model.sampling import random_order
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.blobs import Blob
from knn_studio.workflows.query import Space

# Raised when the method changes, so that cached maps are made again.
VERSION = 2
FRAME_SECONDS = 0.1
# Among fewer distinct vectors everyone is a neighbor, and the PCA picture says more.
MIN_FOR_TSNE = 10
_STEP_BYTES = 1 << 25


@dataclass(frozen=True, eq=False)
class Layout:
    """(m,) ascending items and their (m, 2) float32 points, whose longer side spans -1 to 1."""

    items: np.ndarray
    points: np.ndarray
    settled: bool


def lay_out(space: Space, sample: int | None = None) -> Steps[Layout]:
    """A repeatable map of all items, or of a seeded `sample` of them. Equal vectors share a point.

    Unless the map is cached, some of the steps have an unsettled Layout as their `partial`.
    """
    vectors, metric = np.asarray(space.embedding.vectors), space.metric
    items = np.sort(random_order(len(vectors), sample))
    hashes = yield from _hashes(vectors, items)
    content = [xxh3_128_hexdigest(part.tobytes()) for part in (space.dataset.keys, items, hashes)]
    cached = Blob("layouts", VERSION, metric, vectors.dtype.str, *content)
    if stored := cached.read():
        return Layout(items, np.frombuffer(stored, "<f4").reshape(-1, 2).astype(np.float32), True)

    _, firsts, copies = np.unique(hashes, return_index=True, return_inverse=True)
    # Rows are read in the order in which they are stored.
    distinct = np.sort(firsts)
    places = np.searchsorted(distinct, firsts)[copies]

    def layout(points: np.ndarray, settled: bool = False) -> Layout:
        return Layout(items, _framed(points)[places], settled)

    points = yield from project(vectors, items[distinct], metric, 2)
    yield Progress("Finding neighbors", partial=layout(points))
    if len(distinct) >= MIN_FOR_TSNE:
        from knn_studio.model.layout.neighbors import neighbors  # Loads Numba.

        yield Progress("Finding neighbors")
        from knn_studio.model.layout import tsne  # Loads openTSNE.

        k = min(tsne.NEIGHBORS, len(distinct) - 1)
        distances, found = yield from neighbors(vectors, items[distinct], metric, k)
        yield Progress("Settling the map", 0, tsne.ITERATIONS)
        # Cosine distance is already a square: half that of the distance between unit vectors.
        lengths = np.sqrt(distances) if metric == "cosine" else distances
        frames, shown = tsne.descend(points, tsne.affinities(lengths, found)), 0.0
        for done, points in enumerate(frames, 1):
            if time.monotonic() - shown >= FRAME_SECONDS:
                shown = time.monotonic()
                yield Progress("Settling the map", done, tsne.ITERATIONS, layout(points))
    final = layout(points, settled=True)
    cached.write(final.points.astype("<f4").tobytes())
    return final


def estimate_seconds(space: Space, sample: int | None = None) -> float:
    """Roughly what `lay_out` takes on two cores, if the map is not cached."""
    count, d = space.embedding.vectors.shape
    m = min(sample or count, count)
    return 3 + m * (2.5e-4 + 1.5e-8 * d) + 1.5e-9 * m**2


def _hashes(vectors: np.ndarray, items: np.ndarray) -> Steps[np.ndarray]:
    """(m,) uint64 hashes of the items' vectors, which name the cache entry and reveal copies."""
    hashes = np.empty(len(items), np.uint64)
    for step in blocks(len(items), _STEP_BYTES // vectors[0].nbytes):
        yield Progress("Reading vectors", step.start, len(items))
        hashes[step] = [xxh3_64_intdigest(vectors[item].tobytes()) for item in items[step].tolist()]
    return hashes


def _framed(points: np.ndarray) -> np.ndarray:
    low, high = points.min(axis=0), points.max(axis=0)
    return ((points - (low + high) / 2) / ((high - low).max() / 2 or 1)).astype(np.float32)
