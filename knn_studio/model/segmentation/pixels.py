"""Cluster a picture from coarse to exact: restarts on a summary, then a polish on everything."""

from collections.abc import Iterable

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks
from knn_studio.model.segmentation import kmeans
from knn_studio.model.segmentation.kmeans import DISTANCE, SQUARES, WEIGHT
from knn_studio.model.segmentation.points import (
    CHUNK,
    FINE,
    MEDIUM,
    ROUND,
    SMALL,
    TINY,
    Points,
    map_chunks,
)
from knn_studio.model.segmentation.recipe import Recipe, Space
from knn_studio.model.segmentation.results import Clustering, Curve, Segmentation
from knn_studio.model.segmentation.spaces import embed
from knn_studio.model.steps import Progress, Steps, finish

TASK = "Clustering pixels"
RESTARTS = 10
TOLERANCE = 5e-5
POLISH = 200  # The polish visits about this many points times k squared, or two passes if more.


class Pixels(Points):
    """A picture that can be clustered."""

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

    def _best_start(self, recipe: Recipe, restarts: int) -> tuple[np.ndarray, np.ndarray]:
        """The history and tally of the best of several runs on a small summary."""
        k = min(recipe.k, self.distinct)
        most = MEDIUM if k > 24 or recipe.position else SMALL if k > 8 else TINY
        given = self._given_centers(recipe)[:k]
        points, weights = self._summary(recipe, FINE if len(given) else most)
        shape = (1 if len(given) else restarts, k, 2 + int(2 * np.log(k)))
        draws = np.random.default_rng(recipe.seed).random(shape)

        def run(part: slice) -> tuple[np.ndarray, np.ndarray]:
            centers = kmeans.seed(points, weights, given, draws[part.start])
            return kmeans.iterate(points, weights, centers, 4 * TOLERANCE)

        runs = map_chunks(run, blocks(len(draws), 1), 1 if most > TINY else len(draws))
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
            tallies += map_chunks(assign, chunks[group])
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


def _by_share(history: np.ndarray, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-tally[:, WEIGHT], kind="stable")
    return history.take(order, axis=1), tally[order]


def _figures(centers: np.ndarray, tally: np.ndarray) -> tuple[float, float, float]:
    """Inertia, within and between."""
    k, totals = len(centers), tally.sum(axis=0)
    between = np.linalg.norm(centers[:, None] - centers, axis=2).sum() / max(k * (k - 1), 1)
    return float(totals[SQUARES]), float(totals[DISTANCE] / totals[WEIGHT]), float(between)
