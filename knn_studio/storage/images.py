"""The one pipeline from an image file to pixels, for datasets and queries alike."""

import io
import math
import os
import threading
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from knn_studio.model.errors import InputError
from knn_studio.model.pixels import checked_image
from knn_studio.storage import png
from knn_studio.storage.color import over_white, to_srgb

Source = Path | bytes
# Any image that a caller may hand over: a file, a file's bytes, or uint8 pixels of any size.
Picture = str | os.PathLike[str] | bytes | np.ndarray
MAX_PIXELS = 300_000_000
# Larger images are decoded one at a time, and shrunk before their colors are converted.
HUGE_PIXELS = 40_000_000
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "HEIF", "WEBP", "TIFF", "AVIF", "JPEG2000")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".ppm", ".pgm", ".pbm", ".pnm"}
    | {".heic", ".heif", ".hif", ".webp", ".tif", ".tiff", ".avif", ".jp2"}
)
# A JPEG is decoded at a fraction of its size only while this many pixels per result pixel remain.
OVERSAMPLING = 4
# No side is drafted below this, so a small image always shows its true size.
LEAST_DRAFT = 128
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# A key of `Image.info`. It is set last, so that no file can.
_AREA = "own area"

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
_one_huge_image = threading.Lock()


class ImageError(InputError):
    """An image that cannot be read, and why."""

    def __init__(self, source: Source, reason: str) -> None:
        super().__init__(f"Cannot read {source if isinstance(source, Path) else 'it'}: {reason}.")
        self.reason = reason


def looks_like_image(file: str | Path) -> bool:
    """Whether a regular file starts as an image does, whatever its name."""
    Image.init()
    with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
        start = stream.read(16)
    # Text can start with the two letters that mark BMP and PPM.
    if start.isascii() and start.decode().isprintable():
        return False
    tests = (Image.OPEN[name][1] for name in FORMATS if name in Image.OPEN)
    return any(test and test(start) for test in tests)


def decode(source: Source, at_least: int | None = None) -> Image.Image:
    """The first frame, upright, as 8-bit sRGB or gray, with alpha if the file has any.

    With `at_least`, formats that can skip detail return a smaller image, no side under that.
    `own_size` still knows how large it was.
    """
    if isinstance(source, bytes) and (plain := png.decode_plain(source)):
        return plain
    try:
        with _open(source) as image:
            if (area := image.width * image.height) > MAX_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                image.draft(None, (at_least, at_least))
            if image.format == "PNG":
                png.repair_color_key(image, lambda: _open(source))
            huge = image.width * image.height > HUGE_PIXELS
            with _one_huge_image if huge else nullcontext():
                image.load()  # Some formats turn the image here, and drop the tag.
                turn = UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
                result = to_srgb(_shrunk(image, at_least) if huge and at_least else image)
                result.info[_AREA] = area
                return result if turn is None else result.transpose(turn)
    except Exception as error:  # Decoders fail on damaged files with errors of every kind.
        raise ImageError(source, _reason(error)) from error


def own_size(image: Image.Image) -> tuple[int, int]:
    """The height and width that a decoded image has in its file, to within rounding."""
    area = image.width * image.height
    scale = math.sqrt(image.info.get(_AREA, area) / area)
    return round(image.height * scale), round(image.width * scale)


def _open(source: Source) -> Image.Image:
    if isinstance(source, Path) and source.exists() and not source.is_file():
        raise ValueError("not a regular file")
    if not (source.stat().st_size if isinstance(source, Path) else source):
        raise ValueError("the file is empty")
    return Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=FORMATS)


def _shrunk(image: Image.Image, at_least: int) -> Image.Image:
    if image.mode not in ("L", "LA", "RGB", "RGBA", "CMYK") or "transparency" in image.info:
        return image
    return image.reduce(max(1, min(image.size) // at_least))


def _reason(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return f"over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, UnidentifiedImageError):
        return "not an image in a supported format"
    if "truncated" in str(error).lower():
        return "the file is truncated"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())


def as_array(image: Image.Image) -> np.ndarray:
    """The (h, w, c) pixels of an image; c is 1 for gray."""
    if image.mode in ("L", "RGB"):
        return np.ndarray((image.height, image.width, len(image.mode)), np.uint8, image.tobytes())
    return np.atleast_3d(np.asarray(image))


def as_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def to_png(pixels: np.ndarray) -> bytes:
    """(h, w, c) pixels as a Source."""
    as_image(pixels).save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """An image file as (h, w, 3) uint8: upright, sRGB, full size, transparency laid over white."""
    image = decode(Path(path))
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    # Strip by strip, since every conversion on the way makes a copy.
    for top in range(0, image.height, 256):
        strip = image.crop((0, top, image.width, min(top + 256, image.height)))
        pixels[top : top + 256] = as_array(over_white(strip))
    return pixels


def read_preview(source: Source, side: int) -> np.ndarray:
    """The (h, w, c) pixels of an image for display, shrunk to fit a square of `side`."""
    image = opaque(source, side)
    image.thumbnail((side, side))
    return as_array(image)


def opaque(picture: Picture, at_least: int) -> Image.Image:
    """Any picture in mode L or RGB. A large file may come smaller, no side under `at_least`."""
    if isinstance(picture, np.ndarray):
        return over_white(as_image(checked_image(picture)))
    return over_white(decode(picture if isinstance(picture, bytes) else Path(picture), at_least))


def several(pictures: Iterable[Picture]) -> Iterable[Picture]:
    """Refuse one picture in place of many, which would be taken row by row or letter by letter."""
    is_one_array = isinstance(pictures, np.ndarray) and pictures.shape[2:] in ((), (1,), (3,), (4,))
    if is_one_array or isinstance(pictures, str | bytes | os.PathLike):
        raise InputError("Give a list of images, even of one, or an (n, h, w, c) array.")
    return pictures


def decode_for(source: Picture, side: int) -> Image.Image:
    """An opaque image with enough detail for a working size whose longer edge is `side`."""
    return opaque(source, max(side * OVERSAMPLING, LEAST_DRAFT))


def fit(image: Image.Image, shape: tuple[int, ...]) -> np.ndarray:
    """An opaque image resized whole to the (h, w, c) of a dataset."""
    height, width, channels = shape
    mode = "L" if channels == 1 else "RGB"
    if image.size != (width, height):
        image = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=OVERSAMPLING)
    return as_array(image if image.mode == mode else image.convert(mode))


def read_fitted(source: Picture, shape: tuple[int, ...]) -> np.ndarray:
    """An image as a dataset of (h, w, c) images would hold it."""
    return fit(decode_for(source, max(shape[:2])), shape)
