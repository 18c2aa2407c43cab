"""The one sliding window, for convolution, pooling and patches."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from knn_studio.model.errors import InputError


def slide(images: np.ndarray, size: tuple[int, int], stride: tuple[int, int]) -> np.ndarray:
    """(..., h, w, c) images as a (..., rows, columns, height, width, c) view of their windows.

    `size` and `stride` are (down, across). Windows run from the top left, and one that would cross
    an edge is left out.
    """
    height, width = images.shape[-3:-1]
    if min(*size, *stride) < 1:
        raise InputError("A window's width, height and strides must each be at least 1.")
    if size[0] > height or size[1] > width:
        raise InputError(
            f"A {width}x{height} image is smaller than the {size[1]}x{size[0]} window."
        )
    windows = sliding_window_view(images, size, axis=(-3, -2))
    return np.moveaxis(windows[..., :: stride[0], :: stride[1], :, :, :], -3, -1)
