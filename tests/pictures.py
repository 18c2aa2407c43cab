"""Small generated images and dataset files."""

import gzip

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
