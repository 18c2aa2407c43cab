"""Color histograms: how much of each color an image has, wherever it is."""

import numpy as np

LEVELS = {1: 32, 3: 8}  # For each channel of a gray image, and of a color image.


def color_bins(images: np.ndarray) -> np.ndarray:
    """The (..., h, w) bin of each pixel of (..., h, w, c) uint8 images. Red counts the most."""
    levels = LEVELS[images.shape[-1]]
    bins = np.zeros(images.shape[:-1], np.uint16)
    for channel in np.moveaxis(images, -1, 0):
        bins *= levels
        bins += channel // (256 // levels)
    return bins


def histogram(images: np.ndarray) -> np.ndarray:
    """(n, h, w, c) uint8 images as (n, 512) float32 shares that sum to 1; (n, 32) for gray."""
    count, height, width, channels = images.shape
    length = LEVELS[channels] ** channels
    places = color_bins(images).reshape(count, -1) + length * np.arange(count)[:, None]
    counts = np.bincount(places.ravel(), minlength=count * length).reshape(count, length)
    return counts.astype(np.float32) / np.float32(height * width)
