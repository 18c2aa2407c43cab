"""Decoded images in memory-mapped files.

A file is written once, under a name of its own, and ends in a checksum. So there is nothing to
lock, a map never changes under its reader, and a file cut short by a kill is just not valid.
"""

import io
import json
import mmap
import os
import struct
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import PIL
import pillow_heif
from xxhash import xxh3_64, xxh3_64_intdigest

from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.cache import new_version, versions

# Raise the number whenever the layout changes, or a file would decode to other pixels.
VERSION = f"2 Pillow {PIL.__version__} pillow-heif {pillow_heif.__version__}"
RECORD = np.dtype([("key", "<u8"), ("stamp", "<u8"), ("label", "<i8"), ("native", "<u4", 3)])
BLOCK_BYTES = 1 << 23
# File times can be this coarse, so a file changed so lately may change again and look the same.
SETTLING_NS = 2 * 10**9
UNSETTLED = 0


@dataclass(frozen=True)
class Stored:
    """(n, c, h, w) uint8 planes, (n,) records, and plain data about the whole."""

    planes: np.ndarray
    records: np.ndarray
    facts: dict[str, Any]

    @property
    def images(self) -> np.ndarray:
        """The (n, h, w, c) view of the planes."""
        return self.planes.transpose(0, 2, 3, 1)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.images.shape[1:]


def stamp(name: str, status: os.stat_result) -> int:
    """A number that changes when a file does, or UNSETTLED if that cannot be promised yet."""
    now, modified, changed = time.time_ns(), status.st_mtime_ns, status.st_ctime_ns
    if abs(now - modified) < SETTLING_NS or abs(now - changed) < SETTLING_NS:
        return UNSETTLED
    text = f"{name} {status.st_size} {modified} {changed} {status.st_ino}"
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))


def content_key(file: Path) -> Steps[int]:
    """The hash of a file's bytes."""
    digest = xxh3_64()
    with file.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            digest.update(block)
            yield Progress(f"Checking {file.name}")
    return digest.intdigest()


def load(entry: Path) -> Steps[Stored | None]:
    """The newest intact version in an entry's folder. Every byte of it is checked."""
    for version in versions(entry):
        with suppress(OSError, ValueError):
            with version.open("rb") as stream:
                content = _mapped(stream)
            body, digest = content[:-8], xxh3_64()
            for part in blocks(len(body), 16 * BLOCK_BYTES):
                yield Progress("Checking the cache", part.start, len(body))
                digest.update(body[part])
            if digest.digest() == content[-8:]:
                return _parsed(content)
    return None


class Writer:
    """Writes a new version. Without a writable cache or room on it, memory takes over."""

    def __init__(self, entry: Path, shape: tuple[int, ...]) -> None:
        self._path, self._shape = new_version(entry), shape
        self._digest, self._length, self._kept = xxh3_64(), 0, False
        self._stream: BinaryIO
        try:
            entry.mkdir(parents=True, exist_ok=True)
            self._stream = self._path.open("x+b", buffering=0)
        except OSError:
            self._stream = io.BytesIO()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not isinstance(self._stream, io.BytesIO):
            self._stream.close()
        if not self._kept:
            _unlink(self._path)

    def append(self, images: np.ndarray) -> None:
        """Add (m, h, w, c) uint8 images."""
        self._write(np.ascontiguousarray(images.transpose(0, 3, 1, 2)).reshape(-1).data)

    def finish(self, records: np.ndarray, **facts: Any) -> Stored:
        """Close the version with a record for each image, and map it."""
        about = {"version": VERSION, "count": len(records), "shape": self._shape, "facts": facts}
        text = json.dumps(about).encode()
        self._write(records.tobytes() + text + struct.pack("<Q", len(text)))
        self._write(self._digest.digest())
        if isinstance(self._stream, io.BytesIO):
            return _parsed(self._stream.getbuffer())
        return _parsed(_mapped(self._stream))

    def keep(self) -> None:
        """Let the finished version replace the older ones. Otherwise it goes on leaving."""
        self._kept = not isinstance(self._stream, io.BytesIO)
        for version in versions(self._path.parent):
            if version < self._path:
                _unlink(version)

    def _write(self, data: bytes | memoryview) -> None:
        # Not through a map: there, a full disk would kill the process.
        written = 0
        with suppress(OSError):
            written = self._stream.write(data)
        if written != len(data):
            with self._stream as full:
                full.seek(0)
                self._stream = io.BytesIO(full.read())
            self._stream.seek(self._length)
            self._stream.write(data)
        self._length += len(data)
        self._digest.update(data)


def _unlink(file: Path) -> None:
    with suppress(OSError):  # Windows keeps a file while it is mapped.
        file.unlink()


def _mapped(stream: BinaryIO) -> memoryview:
    """Copy-on-write, so that the arrays behave as any others, and the file stays as it is."""
    return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))


def _parsed(content: memoryview) -> Stored:
    (length,) = struct.unpack("<Q", content[-16:-8])
    about = json.loads(bytes(content[-16 - length : -16]))
    if about["version"] != VERSION:
        raise ValueError("written by another version")
    count, (height, width, channels) = about["count"], about["shape"]
    planes = np.frombuffer(content, np.uint8, count * channels * height * width)
    records = np.frombuffer(content, RECORD, count, offset=planes.size)
    return Stored(planes.reshape(count, channels, height, width), records, about["facts"])
