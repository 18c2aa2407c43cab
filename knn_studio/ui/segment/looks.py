"""The ways to draw a window of labeled pixels. Plain NumPy, so that it can run on a worker."""

from typing import Literal

import numpy as np

Look = Literal["mean", "distinct", "outlines", "alone", "object"]
LOOKS: dict[Look, str] = {
    "mean": "Mean colors",
    "distinct": "Distinct",
    "outlines": "Outlines",
    "alone": "One cluster",
    "object": "Object",
}
OUTLINE = (255, 255, 255, 255)


def with_alpha(pixels: np.ndarray) -> np.ndarray:
    """A fresh (h, w, 4) copy of gray, RGB or RGBA pixels."""
    rgba = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    rgba[..., : max(pixels.shape[2], 3)] = pixels
    return rgba


def recolored(labels: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """Each pixel in its cluster's color; label -1 is transparent."""
    table = np.zeros((len(colors) + 1, 4), np.uint8)
    table[:-1, :3], table[:-1, 3] = np.rint(colors), 255
    return table.view(np.uint32).take(labels)[..., None].view(np.uint8)


def outlined(rgba: np.ndarray, labels: np.ndarray) -> np.ndarray:
    edge = np.zeros(labels.shape, bool)
    edge[1:] = labels[1:] != labels[:-1]
    edge[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    drawn = rgba.copy()
    drawn[edge] = OUTLINE
    return drawn


def kept(rgba: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The pixels of a mask, with the others transparent."""
    return (rgba.view(np.uint32) * mask[..., None]).view(np.uint8)


def highlighted(rgba: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The pixels of a mask, with the others faded towards gray, so that black stands out too."""
    faded = rgba // 4 + 76
    faded[..., 3] = rgba[..., 3]
    return np.where(mask[..., None], rgba.view(np.uint32), faded.view(np.uint32)).view(np.uint8)
