"""The vectors that one model has computed, by the key of each image's content.

Every run appends to files of its own, so there is nothing to lock, and a kill loses only the last
rows. Each row has a checksum over its key and values: a damaged one is just computed again.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.cache import Lease, entry_folder, new_version, versions
from knn_studio.storage.spool import Spool, written

# Beside each `.rows` file of bare float32 values, a `.keys` file has one of these for each row.
RECORD = np.dtype([("key", "<u8"), ("checksum", "<u8")])
BLOCK_BYTES = 1 << 23


@dataclass
class _Part:
    """The rows of one run: in two files, or without a `path`, in memory."""

    path: Path | None
    # As bytes: joining a run's many small arrays of records would hold the GIL for seconds.
    records: bytearray = field(default_factory=bytearray)
    rows: list[np.ndarray] = field(default_factory=list)

    def read(self, rows: np.ndarray, length: int) -> np.ndarray:
        """(m, length) vectors, with NaN for those that are gone."""
        if not self.path:
            return np.array([self.rows[row] for row in rows.tolist()])
        found = np.full((len(rows), length), np.nan, np.float32)
        with suppress(OSError, ValueError):
            file = self.path.with_suffix(".rows")
            count = file.stat().st_size // (4 * length)
            stored = np.memmap(file, np.float32, "r", shape=(count, length))
            found[rows < count] = stored[rows[rows < count]]
        return found


class VectorCache:
    """`identity` is everything but the image that decides a vector. Holds 16 bytes for each row."""

    def __init__(self, *identity: object) -> None:
        self._entry = entry_folder("vectors", *identity)
        self._parts: list[_Part] = []
        for file in reversed(versions(self._entry)):
            if file.suffix == ".keys":
                with suppress(OSError):
                    content = file.read_bytes()
                    whole = len(content) - len(content) % RECORD.itemsize
                    self._parts.append(_Part(file, bytearray(content[:whole])))
        self._own: _Part | None = None
        self._damaged: list[np.ndarray] = []
        self._lease: Lease | None = None

    def missing(self, keys: np.ndarray) -> np.ndarray:
        """The positions of the (n,) keys that have no vector, and of copies only the first."""
        absent = np.flatnonzero(self._places(keys) < 0)
        return np.sort(absent[np.unique(keys[absent], return_index=True)[1]])

    def add(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        """Keep (m, d) float32 vectors: on disk, or if that fails, in this object."""
        records = np.empty(len(keys), RECORD)
        records["key"], records["checksum"] = keys, _checksums(keys, vectors)
        part = self._own or self._start(new_version(self._entry))
        if part.path and not self._saved(part.path, records, vectors):
            part = self._start(None)
        part.records += records.tobytes()
        if not part.path:
            part.rows.extend(vectors)

    def gather(self, keys: np.ndarray, length: int) -> Steps[np.ndarray | None]:
        """The (n, length) vectors of keys that are not missing, in O(n log n).

        If some prove damaged, the result is None, and they are missing from then on.
        """
        places, checksums = self._places(keys), self._records()["checksum"]
        starts = np.cumsum([0] + [len(part.records) // RECORD.itemsize for part in self._parts])
        owners, intact = np.searchsorted(starts, places, "right") - 1, np.empty(len(keys), bool)
        with Spool(len(keys), length) as spool:
            for block in blocks(len(keys), BLOCK_BYTES // (4 * length)):
                yield Progress("Reading the features", block.start, len(keys))
                vectors = np.empty((block.stop - block.start, length), np.float32)
                for owner in np.unique(owners[block]):
                    own = owners[block] == owner
                    rows = places[block][own] - starts[owner]
                    vectors[own] = self._parts[owner].read(rows, length)
                intact[block] = _checksums(keys[block], vectors) == checksums[places[block]]
                spool.append(vectors)
            if intact.all():
                return spool.array()
        self._damaged.append(places[~intact])
        if self._own:  # What was written a moment ago may be what is damaged.
            self._start(None)
        return None

    def _records(self) -> np.ndarray:
        return np.frombuffer(b"".join(part.records for part in self._parts), RECORD)

    def _places(self, keys: np.ndarray) -> np.ndarray:
        """Each key's newest place among the records, or -1."""
        known = self._records()["key"]
        if not len(known):
            return np.full(len(keys), -1)
        order = np.argsort(known, kind="stable")
        places = order[np.searchsorted(known[order], keys, "right") - 1]
        damaged = np.isin(places, np.concatenate([[-1], *self._damaged]))
        return np.where((known[places] == keys) & ~damaged, places, -1)

    def _start(self, path: Path | None) -> _Part:
        self._own = _Part(path)
        self._parts.append(self._own)
        return self._own

    def _saved(self, path: Path, records: np.ndarray, vectors: np.ndarray) -> bool:
        with suppress(OSError):
            self._lease = self._lease or Lease(self._entry)
            self._entry.mkdir(parents=True, exist_ok=True)
            with (
                path.with_suffix(".rows").open("ab", buffering=0) as rows,
                path.with_suffix(".keys").open("ab", buffering=0) as keys,
            ):
                return written(rows, vectors) and written(keys, records)
        return False


def _checksums(keys: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    pairs = zip(np.ascontiguousarray(vectors), keys.tolist(), strict=True)
    return np.array([xxh3_64_intdigest(vector.data, key) for vector, key in pairs], np.uint64)
