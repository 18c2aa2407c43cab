"""The changes that a user can make to a query image."""

from dataclasses import dataclass

import numpy as np

Box = tuple[float, float, float, float]
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Edits:
    """Applied in the order of the fields. Lengths are fractions of the image's width and height."""

    flip: bool = False
    shift: tuple[float, float] = (0.0, 0.0)
    invert: bool = False
    brightness: int = 0
    crop: Box = WHOLE

    def retouch(self, image: np.ndarray) -> np.ndarray:
        """An (h, w, c) uint8 image with all but the crop. A shift repeats the edge it leaves."""
        height, width = image.shape[:2]
        rows = np.arange(height) - round(self.shift[1] * height)
        columns = np.arange(width) - round(self.shift[0] * width)
        image = image[:, ::-1] if self.flip else image
        image = image.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
        tones = np.arange(256)[:: -1 if self.invert else 1] + self.brightness
        return tones.clip(0, 255).astype(np.uint8)[image]

    def cropped(self, image: np.ndarray) -> np.ndarray:
        return image[self.window(image.shape)]

    def window(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and columns that the crop keeps: whole pixels, and at least one."""
        left, top, right, bottom = self.crop
        return _span(top, bottom, shape[0]), _span(left, right, shape[1])


NO_EDITS = Edits()


def _span(start: float, stop: float, length: int) -> slice:
    first = min(round(start * length), length - 1)
    return slice(first, max(round(stop * length), first + 1))
