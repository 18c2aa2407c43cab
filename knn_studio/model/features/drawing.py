"""Pictures of what the color and edge features keep of an image."""

import numpy as np

from knn_studio.model.features.histogram import color_bins

SIDE = 200
PAPER = (24, 26, 32)
INK = (255, 214, 102)
MOST_TILES = 48


def color_tiles(pixels: np.ndarray) -> np.ndarray:
    """A tile for each common color of an (h, w, c) image, with an area to match its share."""
    bins = color_bins(pixels).ravel()
    counts = np.bincount(bins)
    common = np.argsort(-counts, kind="stable")[: min(MOST_TILES, np.count_nonzero(counts))]
    sums = [np.bincount(bins, channel)[common] for channel in pixels.reshape(len(bins), -1).T]
    canvas = np.full((SIDE, SIDE, 3), PAPER, np.uint8)
    _tile(canvas[1:, 1:], counts[common], np.rint(np.transpose(sums / counts[common])))
    return canvas


def _tile(canvas: np.ndarray, counts: np.ndarray, colors: np.ndarray) -> None:
    if len(counts) == 1:
        canvas[:-1, :-1] = colors[0]
        return
    if canvas.shape[1] >= canvas.shape[0]:
        canvas = canvas.swapaxes(0, 1)
    shares = np.cumsum(counts)[:-1] / counts.sum()
    half = int(np.abs(shares - 0.5).argmin()) + 1
    cut = round(len(canvas) * shares[half - 1])
    _tile(canvas[:cut], counts[:half], colors[:half])
    _tile(canvas[cut:], counts[half:], colors[half:])


def edge_strokes(pixels: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Over a dimmed image, a stroke along each of the (cells, cells, directions) `strengths`."""
    cells, directions = len(strengths), strengths.shape[2]
    height, width = (max(SIDE * n // max(pixels.shape[:2]) // cells, 4) for n in pixels.shape[:2])
    down, across = (np.arange(n, dtype=np.float32) - (n - 1) / 2 for n in (height, width))
    angles = np.linspace(0, np.pi, directions, endpoint=False, dtype=np.float32)[:, None, None]
    aside = np.abs(across * np.cos(angles) + down[:, None] * np.sin(angles))
    along = np.abs(across * np.sin(angles) - down[:, None] * np.cos(angles))
    # Partly against the cell's strongest and partly against the image's, as blocks are scaled.
    scale = np.sqrt(strengths.max(axis=2, keepdims=True) * strengths.max()) + 1e-6
    weights = (strengths / scale)[..., None, None]
    reach = np.sqrt(weights) * min(height, width) * 0.48
    strokes = (
        np.clip(reach - along, 0, 1) * np.clip(1.5 - aside, 0, 1) * np.minimum(weights * 1.4, 1)
    )
    ink = strokes.max(axis=2).swapaxes(1, 2).reshape(cells * height, cells * width, 1)
    rows, columns = (
        np.arange(n) * own // n for n, own in zip(ink.shape, pixels.shape[:2], strict=False)
    )
    paper = (PAPER + 0.25 * pixels.mean(axis=2, keepdims=True))[rows][:, columns]
    return (paper + ink * (INK - paper)).astype(np.uint8)
