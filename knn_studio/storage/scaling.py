"""Pictures at a chosen scale, with their aspect ratio kept."""

import os
from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.patches.recipe import MAX_ASPECT, check_scale
from knn_studio.storage.color import over_white
from knn_studio.storage.images import as_image, decode_for, fit

Picture = str | os.PathLike[str] | bytes | np.ndarray


def read_scaled(source: Picture, shape: tuple[int, ...], scale: int | None) -> np.ndarray:
    """An image with `scale` as its shorter side, or with None, fitted to the (h, w, c) `shape`.

    It has the channels of `shape`. A very long image is cut down to its middle.
    """
    check_scale(scale)
    if isinstance(source, np.ndarray):
        image = over_white(as_image(_checked(source)))
    else:
        file = source if isinstance(source, bytes) else Path(source)
        image = decode_for(file, scale or max(shape[:2]))
    if scale is None:
        return fit(image, shape)
    shorter = min(image.size)
    width, height = (min(side, shorter * MAX_ASPECT) for side in image.size)
    if (width, height) != image.size:
        left, top = (image.width - width) // 2, (image.height - height) // 2
        image = image.crop((left, top, left + width, top + height))
    return fit(image, (round(height * scale / shorter), round(width * scale / shorter), shape[2]))


def _checked(array: np.ndarray) -> np.ndarray:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((1,), (3,), (4,)) or not pixels.size:
        raise InputError(f"An image must be (h, w, c) uint8, not {array.shape} {array.dtype}.")
    return pixels
