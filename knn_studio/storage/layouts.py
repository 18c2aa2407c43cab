"""Finished maps in the cache: a checksum, then the points as little-endian float32."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_digest

from knn_studio.model.errors import InputError
from knn_studio.storage.cache import entry_folder
from knn_studio.storage.writing import atomic

_CHECKSUM_BYTES = 8


def layout_file(*identity: object) -> Path:
    return entry_folder("layouts", *identity) / "points"


def read_layout(file: Path, count: int) -> np.ndarray | None:
    """The (count, 2) points, or None if they are missing or damaged."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if len(body) != 8 * count or checksum != xxh3_64_digest(body):
        return None
    return np.frombuffer(body, "<f4").reshape(count, 2).astype(np.float32)


def write_layout(file: Path, points: np.ndarray) -> None:
    """Keep the points if there is room. A map that cannot be cached is still good to show."""
    body = points.astype("<f4").tobytes()
    with suppress(OSError, InputError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic(file) as temporary:
            temporary.write_bytes(xxh3_64_digest(body) + body)
