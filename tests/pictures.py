"""Small generated images and dataset files."""

import gzip
import struct
import zlib

import numpy as np
from PIL import Image


def noise(height, width, channels=3, seed=0):
    shape = (height, width, channels) if channels > 1 else (height, width)
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def photo(height, width, seed=0):
    """Smooth blobs of color, which survive compression and resizing as photos do."""
    return np.array(Image.fromarray(noise(4, 5, seed=seed)).resize((width, height)))


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


def save_tree(root, names, height=8, width=8):
    for seed, name in enumerate(names):
        save(root / name, photo(height, width, seed))
    return root


def save_idx(path, values):
    content = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
    content += values.astype(np.uint8).tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def raw_png(width, height, depth, color, rows, **chunks):
    """A PNG from the bytes of its rows, for the kinds that Pillow does not write."""
    header = struct.pack(">IIBB3x", width, height, depth, color)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    content = b"\x89PNG\r\n\x1a\n"
    for kind, body in {"IHDR": header, **chunks, "IDAT": data, "IEND": b""}.items():
        chunk = kind.encode() + body
        content += struct.pack(">I", len(body)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return content


def contents(data, split):
    """The class name of each image in a split of a dataset, by the image's name."""
    pairs = zip(split.names, split.labels, strict=True) if split else ()
    return {name: data.class_name(label) for name, label in pairs}
