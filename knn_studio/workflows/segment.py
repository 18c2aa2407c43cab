"""Load a picture for segmentation, and export the results at full resolution."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from knn_studio.model.segmentation.results import hex_code
from knn_studio.storage.color import over_white
from knn_studio.storage.images import Source, decode
from knn_studio.storage.resources import resource
from knn_studio.storage.writing import atomic, write_csv

if TYPE_CHECKING:
    from knn_studio.model.segmentation.pixels import Pixels


def load_pixels(source: Source | np.ndarray) -> "Pixels":
    """A picture ready to cluster. Alpha 0 is kept; partial transparency is laid over white."""
    from knn_studio.model.segmentation.pixels import Pixels

    if isinstance(source, np.ndarray):
        if source.shape[2:] != (4,) or source.dtype != np.uint8:
            return Pixels(source)
        image = Image.fromarray(source)
    else:
        image = decode(source)
    if "A" in image.getbands():
        visible = image.getchannel("A").point([0] + [255] * 255)
        image = over_white(image).convert("RGB")
        image.putalpha(visible)
    return Pixels(np.asarray(image))


def bundled_pictures() -> dict[str, Path]:
    """The pictures that ship with the package by title, the drawn ball first."""
    names = ("ball", "astronaut", "coffee", "cat", "rocket")
    return {name.title(): resource("pictures") / f"{name}.jpg" for name in names}


def save_recolored(path: Path, pixels: "Pixels", labels: np.ndarray, colors: np.ndarray) -> None:
    """A PNG with each pixel in its cluster's color, with alpha if the picture has it."""
    _save_png(path, _indexed(labels, colors).convert("RGBA"[: pixels.image.shape[2]]))


def save_labels(path: Path, labels: np.ndarray, colors: np.ndarray) -> None:
    """An indexed PNG whose index is the cluster. Transparent pixels get index k, transparent."""
    _save_png(path, _indexed(labels, colors))


def save_cutout(path: Path, pixels: "Pixels", mask: np.ndarray) -> None:
    """A PNG of the picture inside an (h, w) mask. The rest is transparent and its colors erased."""
    cutout = Image.new("RGBA", mask.shape[::-1])
    cutout.paste(Image.fromarray(pixels.image), mask=Image.fromarray(mask))
    _save_png(path, cutout)


def save_palette(path: Path, colors: np.ndarray, shares: np.ndarray) -> None:
    """A CSV file with a row for each cluster."""
    rows = (
        (cluster, hex_code(color), *np.rint(color).astype(int), float(share))
        for cluster, (color, share) in enumerate(zip(colors, shares, strict=True))
    )
    write_csv(path, ("cluster", "hex", "red", "green", "blue", "share"), rows)


def _indexed(labels: np.ndarray, colors: np.ndarray) -> Image.Image:
    palette = np.rint(colors).astype(np.uint8).tobytes()
    # As a byte, -1 is 255.
    image = Image.fromarray(np.minimum(labels.astype(np.uint8), len(colors)))
    if labels.min() < 0:
        palette += bytes(3)
        image.info["transparency"] = len(colors)
    image.putpalette(palette)
    return image


def _save_png(path: Path, image: Image.Image) -> None:
    with atomic(path) as temporary:
        image.save(temporary, "PNG", compress_level=3)
