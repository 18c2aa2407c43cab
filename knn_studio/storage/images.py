"""The one pipeline from an image file to pixels, for datasets and queries alike."""

import io
import os
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from knn_studio.model.errors import InputError
from knn_studio.storage.color import over_white, to_srgb

Source = Path | bytes
MAX_PIXELS = 300_000_000
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "HEIF", "WEBP", "TIFF", "AVIF", "JPEG2000")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".ppm", ".pgm", ".pbm", ".pnm"}
    | {".heic", ".heif", ".hif", ".webp", ".tif", ".tiff", ".avif", ".jp2"}
)
# A JPEG is decoded at a fraction of its size only while this many pixels per result pixel remain.
OVERSAMPLING = 4

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


class ImageError(InputError):
    """An image that cannot be read, and why."""

    def __init__(self, source: Source, reason: str) -> None:
        super().__init__(f"Cannot read {source if isinstance(source, Path) else 'it'}: {reason}.")
        self.reason = reason


def decode(source: Source, at_least: int | None = None) -> Image.Image:
    """The first frame, upright, as 8-bit sRGB or gray, with alpha if the file has any.

    With `at_least`, formats that can skip detail return a smaller image, no side under that.
    """
    try:
        with Image.open(_readable(source), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                image.draft(None, (at_least, at_least))
            ImageOps.exif_transpose(image, in_place=True)
            return to_srgb(image)
    except Exception as error:  # Decoders fail on damaged files with errors of every kind.
        raise ImageError(source, _reason(error)) from error


def _readable(source: Source) -> Path | io.BytesIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if source.exists() and not source.is_file():
        raise ValueError("not a regular file")
    if not source.stat().st_size:
        raise ValueError("the file is empty")
    return source


def _reason(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return f"over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, UnidentifiedImageError):
        return "not an image in a supported format"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())


def as_array(image: Image.Image) -> np.ndarray:
    """The (h, w, c) pixels of an image; c is 1 for gray."""
    return np.atleast_3d(np.asarray(image))


def as_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """An image file as (h, w, 3) uint8: upright, sRGB, full size, transparency laid over white."""
    return np.array(over_white(decode(Path(path))).convert("RGB"))


def read_preview(source: Source, side: int) -> np.ndarray:
    """The (h, w, c) pixels of an image for display, shrunk to fit a square of `side`."""
    image = over_white(decode(source, side))
    image.thumbnail((side, side))
    return as_array(image)


def decode_for(source: Source, side: int) -> Image.Image:
    """An opaque image with enough detail for a working size whose longer edge is `side`."""
    return over_white(decode(source, side * OVERSAMPLING))


def fit(image: Image.Image, shape: tuple[int, ...]) -> np.ndarray:
    """An opaque image resized whole to the (h, w, c) of a dataset."""
    height, width, channels = shape
    small = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=OVERSAMPLING)
    return as_array(small.convert("L" if channels == 1 else "RGB"))


def read_fitted(source: Source, shape: tuple[int, ...]) -> np.ndarray:
    """An image as a dataset of (h, w, c) images would hold it."""
    return fit(decode_for(source, max(shape[:2])), shape)
