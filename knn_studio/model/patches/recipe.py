"""The choices that define a patch classifier."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from knn_studio.model.errors import InputError, whole_number
from knn_studio.model.pixels import flatten
from knn_studio.model.windows import slide

CLASSIFIERS = ("forest", "xgboost", "knn")
DEFAULT_MEMORY = 256 * 10**6
MAX_SCALE = 1024
# Of a picture longer than this many times its shorter side, only the middle is used.
MAX_ASPECT = 4
# The most values that the windows of a square picture may hold together.
MAX_MATRIX = 2**31
# Learning from a row takes this much memory, however few its values are.
LEAST_ROW_BYTES = 512


@dataclass(frozen=True)
class Window:
    """A window's size and steps, in pixels. It moves from the top left, row by row."""

    width: int
    height: int
    stride_x: int
    stride_y: int

    def __post_init__(self) -> None:
        for number in astuple(self):
            whole_number("Each of a window's width, height and strides", number, 1)

    def over(self, image: np.ndarray) -> np.ndarray:
        """An (h, w, c) image as a (rows, columns, height, width, c) view of its windows."""
        return slide(image, (self.height, self.width), (self.stride_y, self.stride_x))

    def positions(self, image_shape: tuple[int, ...]) -> tuple[int, int]:
        """The (rows, columns) of places where the window fits in an (h, w, ...) image."""
        rows, columns = self.over(np.broadcast_to(0, (*image_shape[:2], 1))).shape[:2]
        return rows, columns

    def values(self, channels: int) -> int:
        """The length of one row of the matrix."""
        return self.width * self.height * channels

    def matrix(self, image: np.ndarray) -> np.ndarray:
        """The (windows, values) matrix of an (h, w, c) image: a row for each position."""
        rows = flatten(self.over(np.atleast_3d(image)))
        return rows.reshape(-1, rows.shape[-1])


def rows_at(windows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows `places` of the matrix, from the view that `Window.over` gives, without the others."""
    return flatten(windows[np.divmod(places, windows.shape[1])])


@dataclass(frozen=True)
class Recipe:
    """How to train. `classifier` is one of `CLASSIFIERS`, or a scikit-learn classifier.

    `scale` is the shorter side that pictures are resized to; None keeps the dataset's working size.
    `memory` is the most bytes that the training rows may take.
    """

    window: Window
    classifier: Any = "forest"
    scale: int | None = None
    memory: int = DEFAULT_MEMORY
    seed: int = 0

    def __post_init__(self) -> None:
        is_estimator = all(hasattr(self.classifier, m) for m in ("fit", "predict", "get_params"))
        if isinstance(self.classifier, type) or not (is_estimator or self.kind in CLASSIFIERS):
            raise InputError(
                f"The classifier must be {', '.join(CLASSIFIERS)} or a scikit-learn classifier,"
                f" not {self.classifier!r}."
            )
        check_scale(self.scale)
        whole_number("The memory budget in bytes", self.memory, 1)
        whole_number("The seed", self.seed, 0, 2**32 - 1)

    @property
    def kind(self) -> str:
        """The classifier's name, or "custom" for a scikit-learn classifier."""
        return self.classifier if isinstance(self.classifier, str) else "custom"

    def most_rows(self, channels: int) -> int:
        """How many training rows the memory budget allows. Custom classifiers get float32."""
        size = self.window.values(channels) * (4 if self.kind == "custom" else 1)
        return self.memory // max(size, LEAST_ROW_BYTES)

    def check(self, shape: tuple[int, ...]) -> None:
        """Raise InputError unless the window suits every picture of a dataset of (h, w, c)."""
        rows, columns = self.window.positions((self.scale, self.scale) if self.scale else shape)
        if rows * columns * self.window.values(shape[2]) > MAX_MATRIX:
            raise InputError(
                f"{rows * columns:,} windows of this size are too many for one image."
                " Use longer strides or a smaller scale."
            )


def check_scale(scale: int | None) -> None:
    if scale is not None:
        whole_number("The scale", scale, 1, MAX_SCALE)
