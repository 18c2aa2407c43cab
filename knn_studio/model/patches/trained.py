"""A trained patch classifier, and how well it did."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks
from knn_studio.model.patches.ballot import Ask, Ballot, hold_vote
from knn_studio.model.patches.recipe import Recipe, rows_at
from knn_studio.model.steps import Progress, Steps

if TYPE_CHECKING:
    from knn_studio.model.patches.voters import Voter

# Windows are copied out of a picture this many values at a time.
BLOCK_VALUES = 1 << 20
STEP_WINDOWS = 256


@dataclass(frozen=True)
class Scores:
    """Accuracies on `images` images not trained on: by window, by full vote, and of pixel k-NN."""

    window: float
    image: float
    knn: float
    images: int


@dataclass(frozen=True, eq=False)
class PatchModel:
    """`shape` is the dataset's working (h, w, c); `rows` counts the training rows."""

    classes: list[str]
    recipe: Recipe
    shape: tuple[int, ...]
    voter: "Voter"
    rows: int
    seconds: float
    scores: Scores

    def vote(self, picture: np.ndarray, full: bool = False) -> Ballot:
        """The votes of the windows of an (h, w, c) uint8 picture, which is taken as it is."""
        return hold_vote(*self._polling(picture), len(self.classes), full)

    def vote_in_steps(self, picture: np.ndarray, progress: Progress) -> Steps[Ballot]:
        """The full vote, yielding `progress` often: k-NN takes seconds over one photo."""
        ask, grid = self._polling(picture)
        places, labels = np.arange(grid[0] * grid[1]), []
        for part in blocks(len(places), STEP_WINDOWS):
            yield progress
            labels.append(ask(places[part]))
        return hold_vote(np.concatenate(labels).take, grid, len(self.classes), full=True)

    def _polling(self, picture: np.ndarray) -> tuple[Ask, tuple[int, int]]:
        """A way to ask a picture's windows, and their (rows, columns)."""
        channels = self.shape[2]
        if picture.dtype != np.uint8 or picture.shape[2:] != (channels,):
            raise InputError(
                f"A picture must be (h, w, {channels}) uint8, not {picture.shape} {picture.dtype}."
            )
        windows = self.recipe.window.over(by_planes(picture))
        size = BLOCK_VALUES // self.recipe.window.values(channels)

        def ask(places: np.ndarray) -> np.ndarray:
            parts = blocks(len(places), size)
            return np.concatenate([self.voter.predict(rows_at(windows, places[p])) for p in parts])

        return ask, windows.shape[:2]


def by_planes(picture: np.ndarray) -> np.ndarray:
    """The same (h, w, c) picture stored plane by plane, from which rows are quick to copy."""
    return np.ascontiguousarray(picture.transpose(2, 0, 1)).transpose(1, 2, 0)
