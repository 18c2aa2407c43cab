"""From any pixel format and color space to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

GRAY_MODES = ("1", "L", "LA", "La")
# TIFF's numbers for two tags and a value.
BITS_PER_SAMPLE, PHOTOMETRIC, WHITE_IS_ZERO = 258, 262, 0


def to_srgb(image: Image.Image) -> Image.Image:
    """The image in mode L, LA, RGB or RGBA, through its embedded profile if it has one."""
    profile = image.info.get("icc_profile")
    if image.mode[0] in "IF":
        image = _deep_gray_to_8_bits(image)
    base = "L" if image.mode in GRAY_MODES else "RGB"
    alpha = None
    if image.has_transparency_data:
        image = image.convert(base + "A")
        alpha = image.getchannel("A")
    if image.mode not in (base, "CMYK"):
        image = image.convert(base)
    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != base:
        image = image.convert(base)
    if alpha:
        image.putalpha(alpha)
    return image


def over_white(image: Image.Image) -> Image.Image:
    """An image from `to_srgb` in mode L or RGB."""
    if image.mode in ("L", "RGB"):
        return image
    paper = Image.new(image.mode[:-1], image.size, "white")
    paper.paste(image.convert(paper.mode), mask=image.getchannel("A"))
    paper.info = image.info
    return paper


def _deep_gray_to_8_bits(image: Image.Image) -> Image.Image:
    """Keep the top byte of 16 bits. Floats run from 0 to 1. Brighter data is scaled to fit."""
    values = np.nan_to_num(np.asarray(image), posinf=0).clip(min=0)
    tags = getattr(image, "tag_v2", {})
    if image.mode == "F":
        tones = np.rint(values * (255 / max(1.0, float(values.max()))))
    else:
        bits = 12 if tags.get(BITS_PER_SAMPLE) == (12,) else 16
        tones = values >> (max(bits, int(values.max()).bit_length()) - 8)
    if tags.get(PHOTOMETRIC) == WHITE_IS_ZERO:  # Pillow inverts only up to 8 bits.
        tones = 255 - tones
    gray = Image.fromarray(tones.astype(np.uint8))
    if "transparency" in image.info:
        gray.putalpha(Image.fromarray(values != image.info["transparency"]))
    return gray


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The way from a profile to sRGB; None if it is sRGB already, or unusable as viewers find."""
    try:
        # Without its one-pixel cache, a transform can be shared between threads.
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB",
            flags=ImageCms.Flags.NOCACHE,
        )  # fmt: skip
    except ImageCms.PyCMSError:
        return None
    colors = np.random.default_rng(0).integers(0, 256, (16, 16, 3), dtype=np.uint8)
    probe = Image.fromarray(colors).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None
