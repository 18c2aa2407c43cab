"""Images as the search sees them."""

import numpy as np

from knn_studio.model.errors import InputError


def checked_image(image: np.ndarray) -> np.ndarray:
    """A caller's gray, RGB or RGBA image as (h, w, c) uint8."""
    if image.dtype != np.uint8:
        raise InputError(f"An image must hold uint8 values, not {image.dtype}.")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
        raise InputError(f"An image must be (h, w) or (h, w, 1, 3 or 4), not {image.shape}.")
    return np.atleast_3d(image)


def flatten(images: np.ndarray) -> np.ndarray:
    """(..., h, w, c) images as (..., c*h*w) vectors: red row by row, then green, then blue.

    No copy is made of images that are stored plane by plane, as a dataset's are.
    """
    *batch, height, width, channels = images.shape
    return np.moveaxis(images, -1, -3).reshape(*batch, channels * height * width)


def vector_places(shape: tuple[int, ...], row: int, column: int) -> list[int]:
    """Where one pixel of an (h, w, c) image lands in its vector, a place for each channel."""
    height, width, channels = shape
    return [(channel * height + row) * width + column for channel in range(channels)]


def difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The (h, w) mean absolute difference over the channels of two images, from 0 to 255."""
    return np.abs(first.astype(np.int16) - second).mean(axis=2)
