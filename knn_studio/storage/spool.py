"""Collects rows into one array, which is memory-mapped when it is large."""

import mmap
import tempfile
from contextlib import suppress
from typing import IO, Self

import numpy as np

from knn_studio.storage.cache import cache_folder

MAPPED_BYTES = 1 << 26


class Spool:
    """Room for `count` float32 rows in a nameless file, which goes with its array or its process.

    Without a writable cache folder or room on its disk, memory takes over.
    """

    def __init__(self, count: int, length: int) -> None:
        self._rows, self._done = np.empty((count, length), np.float32), 0  # Free until written to.
        self._file: IO[bytes] | None = None
        if self._rows.nbytes > MAPPED_BYTES:
            with suppress(OSError):
                cache_folder().mkdir(parents=True, exist_ok=True)
                self._file = tempfile.TemporaryFile(dir=cache_folder(), buffering=0)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def append(self, rows: np.ndarray) -> None:
        rows = np.ascontiguousarray(rows, np.float32)
        # Not through a map: there, a full disk would kill the process.
        if self._file and not written(self._file, rows):
            with self._file as full:
                full.seek(0)
                for row in self._rows[: self._done]:
                    row[:] = np.frombuffer(full.read(row.nbytes), np.float32)
            self._file = None
        if not self._file:
            self._rows[self._done : self._done + len(rows)] = rows
        self._done += len(rows)

    def array(self) -> np.ndarray:
        if not self._file:
            return self._rows
        content = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_COPY)
        return np.frombuffer(content, np.float32).reshape(self._rows.shape)


def written(file: IO[bytes], values: np.ndarray) -> bool:
    """Write to an unbuffered file, and tell whether there was room for all of it."""
    with suppress(OSError):
        return file.write(values.tobytes()) == values.nbytes
    return False
