"""Two things that Pillow's PNG reader leaves to us: speed on tiny files, and color keys."""

import re
import struct
import zlib
from collections.abc import Callable

import numpy as np
from PIL import Image

# The signature and the header of an 8-bit gray or RGB image without interlacing.
PLAIN = re.compile(rb"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0..\0\0..\x08[\0\x02]\0\0\0", re.DOTALL)
PLAIN_PIXELS = 256 * 256
# Chunks that have no bearing on our pixels. Text is not among them: it can hold an orientation.
INERT = (b"pHYs", b"tIME", b"gAMA", b"cHRM", b"sRGB", b"bKGD")


def decode_plain(content: bytes) -> Image.Image | None:
    """A small, plain and intact PNG, handed straight to Pillow's decoder. Otherwise None.

    For such a file, `Image.open` takes several times as long as the decoding.
    """
    if not PLAIN.match(content):
        return None
    try:
        width, height, color, checksum = struct.unpack_from(">IIxB3xI", content, 16)
        if not 0 < width * height <= PLAIN_PIXELS or checksum != zlib.crc32(content[12:29]):
            return None
        start, data = 33, []
        while (chunk := struct.unpack_from(">I4s", content, start))[1] != b"IEND":
            length, kind = chunk
            if kind == b"IDAT":
                data.append(content[start + 8 : start + 8 + length])
            elif kind not in INERT:
                return None
            start += length + 12
        mode = "RGB" if color else "L"
        return Image.frombytes(mode, (width, height), b"".join(data), "zip", mode)
    except (struct.error, ValueError):
        return None


def repair_color_key(image: Image.Image, reopen: Callable[[], Image.Image]) -> None:
    """Pillow brings samples to 8 bits, but not the key. Call this on a PNG not yet loaded."""
    key, packing = image.info.get("transparency"), image.tile[0].args  # type: ignore[attr-defined]
    if key is None:
        return
    if packing in ("L;2", "L;4"):
        brightest = 2 ** int(packing[-1]) - 1
        image.info["transparency"] = (key & brightest) * 255 // brightest
    elif packing == "RGB;16B":
        with reopen() as low:
            # Read with the wrong byte order, the image gives up its low bytes.
            low.tile = [low.tile[0]._replace(args="RGB;16L")]  # type: ignore[attr-defined]
            samples = np.asarray(image).astype(np.uint16) << 8 | np.asarray(low)
        del image.info["transparency"]
        image.putalpha(Image.fromarray((samples != key).any(axis=2)))
