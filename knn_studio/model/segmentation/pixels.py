"""Cluster a picture from coarse to exact: restarts on a summary, then a polish on everything."""

from collections.abc import Callable, Iterable

import numpy as np
from numba import njit

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks, map_blocks
from knn_studio.model.segmentation import kmeans
from knn_studio.model.segmentation.histogram import TABLE_FROM, coarsen, count_colors, look_up
from knn_studio.model.segmentation.kmeans import DISTANCE, SQUARES, WEIGHT
from knn_studio.model.segmentation.recipe import MAX_K, Recipe, Space
from knn_studio.model.segmentation.results import Clustering, Curve, Segmentation
from knn_studio.model.segmentation.spaces import embed, to_srgb
from knn_studio.model.steps import Progress, Steps, T, finish

TASK = "Clustering pixels"
ALL = slice(None)
FINE, MEDIUM, SMALL, TINY = 16384, 4096, 2048, 512  # The most points in each summary.
RESTARTS = 10
TOLERANCE = 5e-5
POLISH = 1000  # The polish visits about this many points times k squared, or two passes if more.
CHUNK = 1 << 14
ROUND = 1 << 22  # Points between two chances to cancel.
# At position 1, the picture's longer side is about as long as the space's range of colors.
REACH = {"rgb": 440.0, "lab": 180.0}


class Pixels:
    """A picture prepared for clustering. Nothing in it changes, so threads can share it.

    It takes (h, w) or (h, w, 1, 3 or 4) uint8, and holds it as `image`, (h, w, 3 or 4). Pixels of
    alpha 0 belong to no cluster. `distinct` is the number of colors among the rest.
    """

    def __init__(self, image: np.ndarray) -> None:
        self.image = _as_color(np.asarray(image))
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

    def cluster(self, recipe: Recipe) -> Steps[Clustering]:
        """Run k-means. On a big picture, a `partial` with approximate figures comes first."""
        yield Progress(TASK)
        history, tally = self._best_start(recipe, RESTARTS)
        count = len(self._flat) if recipe.position else self.distinct
        if len(self._flat) > 8 * FINE:
            yield Progress(TASK, partial=self._describe(recipe, *_by_share(history, tally)))
        points, weights = self._summary(recipe, FINE)
        steps, tally = kmeans.iterate(
            points, weights, history[-1], TOLERANCE if count > MEDIUM else 0.0
        )
        history, tally = _by_share(np.concatenate([history, steps[1:]]), tally)
        moves_left = max(1, POLISH * recipe.k**2 // count)
        while True:
            tally = yield from self._assign_all(recipe, history[-1])
            centers, saving = kmeans.move(history[-1], tally, points)
            if not tally[:, WEIGHT].all() or (moves_left > 0 and saving > TOLERANCE):
                history = np.concatenate([history, centers[None]])
                moves_left -= 1
            elif (np.diff(tally[:, WEIGHT]) > 0).any():
                # A new order can change who wins a tie, so the pixels are counted again.
                history, _ = _by_share(history, tally)
            else:
                return self._describe(recipe, history, tally)

    def curve(self, recipe: Recipe, ks: Iterable[int]) -> Steps[Curve]:
        """Estimates for each of `ks`, from the picture's summaries, without `recipe.starts`.

        A k above `distinct` is taken as `distinct`. Each `partial` is the curve so far.
        """
        wanted = sorted({min(k, self.distinct) for k in ks})
        if not wanted:
            raise InputError("A curve needs at least one k.")
        points, weights = self._summary(recipe, FINE)
        figures = []
        for done, k in enumerate(wanted, 1):
            history, _ = self._best_start(Recipe(k, recipe.seed, recipe.space, recipe.position), 4)
            history, tally = kmeans.iterate(points, weights, history[-1], 20 * TOLERANCE)
            figures.append(_figures(history[-1], tally))
            curve = Curve(np.array(wanted[:done]), *np.transpose(figures))
            yield Progress("Trying each k", done, len(wanted), curve)
        return curve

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

        _map_chunks(label_band, blocks(len(ys), CHUNK // max(len(xs), 1)))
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

    def _best_start(self, recipe: Recipe, restarts: int) -> tuple[np.ndarray, np.ndarray]:
        """The history and tally of the best of several runs on a small summary."""
        k = min(recipe.k, self.distinct)
        most = MEDIUM if k > 10 or recipe.position else SMALL if k > 3 else TINY
        given = self._given_centers(recipe)[:k]
        points, weights = self._summary(recipe, FINE if len(given) else most)
        shape = (1 if len(given) else restarts, k, 2 + int(2 * np.log(k)))
        draws = np.random.default_rng(recipe.seed).random(shape)

        def run(part: slice) -> tuple[np.ndarray, np.ndarray]:
            centers = kmeans.seed(points, weights, given, draws[part.start])
            return kmeans.iterate(points, weights, centers, 4 * TOLERANCE)

        runs = _map_chunks(run, blocks(len(draws), 1), 1 if k > 4 else len(draws))
        return min(runs, key=lambda run: run[1][:, SQUARES].sum())

    def _given_centers(self, recipe: Recipe) -> np.ndarray:
        starts = np.array(recipe.starts, int).reshape(-1, 2)
        if ((starts < 0) | (starts >= self.image.shape[:2])).any():
            raise InputError("A starting center lies outside the picture.")
        points, opaque = self._points(recipe, *starts.T)
        different = dict.fromkeys(map(tuple, points.T[opaque]))
        return np.array(list(different)).reshape(-1, len(points))

    def _assign_all(self, recipe: Recipe, centers: np.ndarray) -> Steps[np.ndarray]:
        """The exact tally: over the distinct colors or, with position, over the pixels."""
        height, width = self.image.shape[:2]
        columns = np.arange(width)

        def assign(part: slice) -> np.ndarray:
            if recipe.position:
                points, weights = self._grid(recipe, np.arange(part.start, part.stop), columns)
            else:
                points = embed(self._exact.colors[part], recipe.space)
                weights = self._exact.counts[part]
            return kmeans.assign(points, weights.astype(float), centers)

        chunks = blocks(height, CHUNK // width) if recipe.position else blocks(self.distinct, CHUNK)
        tallies = []
        for group in blocks(len(chunks), ROUND // max(CHUNK, width)):
            yield Progress(TASK, group.start, len(chunks))
            tallies += _map_chunks(assign, chunks[group])
        return np.sum(tallies, axis=0)

    def _describe(self, recipe: Recipe, history: np.ndarray, tally: np.ndarray) -> Clustering:
        height, width = self.image.shape[:2]
        across, down = np.arange(width), np.arange(1, height - 1) * width
        border = np.concatenate([across, across + (height - 1) * width, down, down + width - 1])
        centers = history[-1]
        labels = self.label_points(recipe, centers, *np.divmod(border, width))
        return Clustering(
            recipe,
            centers,
            self.colors_of(recipe, centers),
            tally[:, WEIGHT] / tally[:, WEIGHT].sum(),
            *_figures(centers, tally),
            background=int(np.bincount(labels[labels >= 0], minlength=1).argmax()),
            history=tuple(history),
        )


def segment(
    image: np.ndarray, k: int = 3, seed: int = 0, *, space: Space = "rgb", position: float = 0.0
) -> Segmentation:
    """Split the pixels of an (h, w) or (h, w, 1, 3 or 4) uint8 image into k clusters by k-means.

    `space` is "rgb" or "lab". `position`, from 0 to 1, makes regions hold together.
    """
    recipe = Recipe(k, seed, space, position)
    pixels = Pixels(image)
    found = finish(pixels.cluster(recipe))
    return Segmentation(
        pixels.label(recipe, found.centers),
        found.centers[:, :3],
        found.colors,
        found.shares,
        found.inertia,
        found.within,
        found.between,
        found.background,
    )


def _as_color(image: np.ndarray) -> np.ndarray:
    if image.dtype != np.uint8:
        raise InputError(f"An image must hold uint8 values, not {image.dtype}.")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
        raise InputError(f"An image must be (h, w) or (h, w, 1, 3 or 4), not {image.shape}.")
    image = np.atleast_3d(image)
    return image.repeat(3, axis=2) if image.shape[2] == 1 else np.ascontiguousarray(image)


def _checked(centers: np.ndarray, recipe: Recipe) -> np.ndarray:
    if np.shape(centers)[1:] != (recipe.dims,) or not 1 <= len(centers) <= MAX_K:
        raise InputError(f"This recipe needs (k, {recipe.dims}) centers, not {np.shape(centers)}.")
    return np.array(centers, float, order="C")


def _map_chunks(work: Callable[[slice], T], chunks: list[slice], together: int = 8) -> list[T]:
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


def _by_share(history: np.ndarray, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-tally[:, WEIGHT], kind="stable")
    return history.take(order, axis=1), tally[order]


def _figures(centers: np.ndarray, tally: np.ndarray) -> tuple[float, float, float]:
    """Inertia, within and between."""
    k, totals = len(centers), tally.sum(axis=0)
    between = np.linalg.norm(centers[:, None] - centers, axis=2).sum() / max(k * (k - 1), 1)
    return float(totals[SQUARES]), float(totals[DISTANCE] / totals[WEIGHT]), float(between)
