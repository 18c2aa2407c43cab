"""Pictures at a chosen scale, with their aspect ratio kept."""

import numpy as np

from knn_studio.model.patches.recipe import MAX_ASPECT, check_scale
from knn_studio.storage.images import Picture, decode_for, fit


def read_scaled(source: Picture, shape: tuple[int, ...], scale: int | None) -> np.ndarray:
    """An image with `scale` as its shorter side, or with None, fitted to the (h, w, c) `shape`.

    It has the channels of `shape`. A very long image is cut down to its middle.
    """
    check_scale(scale)
    image = decode_for(source, scale or max(shape[:2]))
    if scale is None:
        return fit(image, shape)
    shorter = min(image.size)
    width, height = (min(side, shorter * MAX_ASPECT) for side in image.size)
    if (width, height) != image.size:
        left, top = (image.width - width) // 2, (image.height - height) // 2
        image = image.crop((left, top, left + width, top + height))
    return fit(image, (round(height * scale / shorter), round(width * scale / shorter), shape[2]))
