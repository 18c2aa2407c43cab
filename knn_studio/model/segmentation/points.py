"""A picture as points: exact, summarized or sampled, and labeled by their nearest centers."""

from collections.abc import Callable

import numpy as np
from numba import njit

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks, map_blocks
from knn_studio.model.pixels import checked_image
from knn_studio.model.segmentation import kmeans
from knn_studio.model.segmentation.histogram import TABLE_FROM, coarsen, count_colors, look_up
from knn_studio.model.segmentation.recipe import MAX_K, Recipe
from knn_studio.model.segmentation.spaces import embed, to_srgb
from knn_studio.model.steps import T

ALL = slice(None)
FINE, MEDIUM, SMALL, TINY = 16384, 4096, 2048, 512  # The most points in each summary.
CHUNK = 1 << 14
ROUND = 1 << 22  # Points between two chances to cancel.
# At position 1, the picture's longer side is about as long as the space's range of colors.
REACH = {"rgb": 440.0, "lab": 180.0}


class Points:
    """A picture prepared for clustering. Nothing in it changes, so threads can share it.

    It takes (h, w) or (h, w, 1, 3 or 4) uint8, and holds it as `image`, (h, w, 3 or 4). Pixels of
    alpha 0 belong to no cluster. `distinct` is the number of colors among the rest.
    """

    def __init__(self, image: np.ndarray) -> None:
        image = checked_image(np.asarray(image))
        self.image = image.repeat(3, axis=2) if image.shape[2] == 1 else np.ascontiguousarray(image)
        self._flat = self.image.reshape(-1, self.image.shape[2])
        self._flat.flags.writeable = False  # One array type, so kernels compile once.
        self._exact = count_colors(self._flat)
        self.distinct = len(self._exact.counts)
        if not self.distinct:
            raise InputError("The picture is fully transparent, so it has no pixels to cluster.")
        self._opaque = int(self._exact.counts.sum())
        self._summaries = {}
        finer = self._exact
        for most in (FINE, MEDIUM, SMALL, TINY):
            self._summaries[most] = finer = coarsen(finer, most)

    def label(
        self, recipe: Recipe, centers: np.ndarray, rows: slice = ALL, columns: slice = ALL
    ) -> np.ndarray:
        """Nearest centers in `image[rows, columns]`: int8, the lower on a tie, -1 for alpha 0."""
        ys, xs = np.arange(self.image.shape[0])[rows], np.arange(self.image.shape[1])[columns]
        centers = _checked(centers, recipe)
        whole = rows == columns == ALL
        if whole and not recipe.position and len(self._flat) >= max(TABLE_FROM, 2 * self.distinct):
            colors = self._exact.colors
            owners = map_blocks(
                lambda part: kmeans.nearest(embed(colors[part], recipe.space), centers)[0],
                len(colors),
                CHUNK,
            )
            return look_up(self._flat, self._exact, np.concatenate(owners)).reshape(len(ys), -1)
        labels = np.empty((len(ys), len(xs)), np.int8)

        def label_band(band: slice) -> None:
            found = _labels(*self._grid(recipe, ys[band], xs), centers)
            labels[band] = found.reshape(labels[band].shape)

        map_chunks(label_band, blocks(len(ys), CHUNK // max(len(xs), 1)))
        return labels

    def label_points(
        self, recipe: Recipe, centers: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """As `label`, for the pixels at (n,) rows and (n,) columns."""
        return _labels(*self._points(recipe, rows, columns), _checked(centers, recipe))

    def colors_of(self, recipe: Recipe, centers: np.ndarray) -> np.ndarray:
        """The (k, 3) sRGB colors of centers, from 0 to 255."""
        return to_srgb(centers, recipe.space)

    def sample(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of `count` opaque pixels, or of all if fewer. Always the same ones."""
        count = min(count, self._opaque)
        # One from each of `count` equal stretches: distinct, evenly spread, and in order.
        edges = np.arange(count + 1) * self._opaque // max(count, 1)
        picks = edges[:-1] + (np.random.default_rng(0).random(count) * np.diff(edges)).astype(int)
        if self._opaque < len(self._flat):
            found = []
            for part in blocks(len(self._flat), ROUND):
                places = np.flatnonzero(self._flat[part, 3])
                found.append(part.start + places[picks[picks < len(places)]])
                picks = picks[picks >= len(places)] - len(places)
            picks = np.concatenate(found)
        return np.divmod(picks, self.image.shape[1])

    def _points(
        self, recipe: Recipe, rows: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (dims, n) points of pixels, and which of them are opaque."""
        colors = self._flat.take(np.ravel_multi_index((rows, columns), self.image.shape[:2]), 0)
        return self._embed(recipe, colors, rows, columns)

    def _grid(
        self, recipe: Recipe, rows: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `_points`, for each of `columns` in each of `rows`."""
        colors = _gather(self._flat, rows * self.image.shape[1], columns)
        return self._embed(recipe, colors, rows[:, None], columns)

    def _embed(
        self, recipe: Recipe, colors: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        points = embed(colors, recipe.space, recipe.dims)
        if recipe.position:
            scale = recipe.position * REACH[recipe.space] / max(self.image.shape[:2])
            y, x = points[3:].reshape(2, *np.broadcast(rows, columns).shape)
            y[...], x[...] = np.multiply(rows, scale), np.multiply(columns, scale)
        return points, colors[:, 3] > 0 if colors.shape[1] == 4 else np.ones(len(colors), bool)

    def _summary(self, recipe: Recipe, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Weighted points that stand for the picture: a histogram or, with position, a sample."""
        if recipe.position:
            points, opaque = self._points(recipe, *self.sample(most))
            return points, opaque * (self._opaque / len(opaque))
        _, colors, counts = self._summaries[most]
        return embed(colors, recipe.space), counts.astype(float)


def _checked(centers: np.ndarray, recipe: Recipe) -> np.ndarray:
    if np.shape(centers)[1:] != (recipe.dims,) or not 1 <= len(centers) <= MAX_K:
        raise InputError(f"This recipe needs (k, {recipe.dims}) centers, not {np.shape(centers)}.")
    return np.array(centers, float, order="C")


def map_chunks(work: Callable[[slice], T], chunks: list[slice], together: int = 8) -> list[T]:
    """Chunks fit the processor's cache, and it takes several to be worth a thread."""
    groups = map_blocks(lambda group: list(map(work, chunks[group])), len(chunks), together)
    return [result for group in groups for result in group]


@njit(cache=True, nogil=True)
def _gather(flat: np.ndarray, row_starts: np.ndarray, columns: np.ndarray) -> np.ndarray:
    colors = np.empty((len(row_starts) * len(columns), flat.shape[1]), np.uint8)
    last = np.uint64(flat.shape[1] - 1)
    for y in range(len(row_starts)):
        for x in range(len(columns)):
            to, at = np.uint64(y * len(columns) + x), np.uint64(row_starts[y] + columns[x])
            colors[to, 0], colors[to, 1], colors[to, 2] = flat[at, 0], flat[at, 1], flat[at, 2]
            colors[to, last] = flat[at, last]
    return colors


def _labels(points: np.ndarray, opaque: np.ndarray, centers: np.ndarray) -> np.ndarray:
    labels, _ = kmeans.nearest(points, centers)
    labels[~opaque] = -1
    return labels
