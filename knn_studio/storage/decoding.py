"""Decodes a dataset's image files, and takes from the cache those that have not changed."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from knn_studio.model.parallel import blocks, worker_count
from knn_studio.model.steps import Progress, Steps, finish
from knn_studio.storage import pixel_cache
from knn_studio.storage.dataset import Skipped
from knn_studio.storage.images import ImageError, Source, decode_for, fit
from knn_studio.storage.pixel_cache import BLOCK_BYTES, RECORD, UNSETTLED, Stored, Writer
from knn_studio.storage.working_size import SMALL_SIDE, working_shape

# On smaller files, threads spend more on passing the GIL around than they gain.
THREADED_BYTES = 8_000
MAX_WORKERS = 8
# A larger file is not held in memory whole.
STREAMED_BYTES = 1 << 25
BATCH = 256
BATCH_SECONDS = 0.1
SHOWN = 1000
# A file's key, its own (h, w, c) and its fitted pixels; or why it cannot be read.
Decoded = tuple[int, tuple[int, ...], np.ndarray] | str


def decode_files(
    entry: Path, root: Path, names: Sequence[str], size: int | None
) -> Steps[tuple[Stored, list[int], list[Skipped]]]:
    """The readable files' images in order, their positions in `names`, and the other files."""
    job = _Job(entry, root, names, size)
    stored = yield from job.run()
    skipped = [Skipped(names[file], reason) for file, reason in sorted(job.failed.items())]
    return stored, job.readable().tolist(), skipped


class _Job:
    def __init__(self, entry: Path, root: Path, names: Sequence[str], size: int | None) -> None:
        self.entry, self.names, self.size = entry, names, size
        self.paths = [_join(str(root), name) for name in names]
        self.records = np.zeros(len(names), RECORD)
        self.lengths = [0] * len(names)
        self.failed: dict[int, str] = {}
        # The distinct shapes seen so far. Large ones need not be told apart.
        self.natives: set[tuple[int, ...]] = set()

    def readable(self) -> np.ndarray:
        return np.delete(np.arange(len(self.names)), list(self.failed))

    def run(self) -> Steps[Stored]:
        yield from self._stamp()
        old = yield from pixel_cache.load(self.entry)
        rows = self._recall(old) if old else np.full(len(self.names), -1)
        shape = old.shape if old else working_shape((), self.size)
        # The shape depends on every image, so it is a guess until the last one is read.
        while True:
            usable = old if old and old.shape == shape else None
            stored = yield from self._attempt(
                shape, usable, rows if usable else np.full_like(rows, -1)
            )
            if stored:
                return stored
            shape = working_shape(self.natives, self.size)

    def _stamp(self) -> Steps[None]:
        stamps = [UNSETTLED] * len(self.names)
        for file, (name, path) in enumerate(zip(self.names, self.paths, strict=True)):
            if file % 2000 == 0:
                yield Progress("Looking for changes", file, len(stamps))
            try:
                status = os.stat(path)  # noqa: PTH116  A Path costs more than the call.
            except OSError as error:
                self.failed[file] = str(error.strerror)
                continue
            if not stat.S_ISREG(status.st_mode):
                self.failed[file] = "not a regular file"
            stamps[file], self.lengths[file] = pixel_cache.stamp(name, status), status.st_size
        self.records["stamp"] = stamps

    def _recall(self, old: Stored) -> np.ndarray:
        """Each file's row in the cache, or -1. The records of those found are filled in."""
        by_stamp = _rows(old, "stamp") | {UNSETTLED: -1}
        rows = np.array([by_stamp.get(s, -1) for s in self.records["stamp"].tolist()], np.int64)
        self.records[rows >= 0] = known = old.records[rows[rows >= 0]]
        self._note(known["native"])
        return rows

    def _note(self, natives: np.ndarray) -> None:
        self.natives.update(zip(*np.minimum(natives, SMALL_SIDE + 1).T.tolist(), strict=True))

    def _attempt(
        self, shape: tuple[int, ...], old: Stored | None, rows: np.ndarray
    ) -> Steps[Stored | None]:
        """All images at `shape`, or None if that turns out to be the wrong one."""
        unread = [file for file in np.flatnonzero(rows < 0).tolist() if file not in self.failed]
        with Writer(self.entry, shape) as writer:
            yield from self._decode(unread, shape, old, writer)
            if self.natives and working_shape(self.natives, self.size) != shape:
                return None
            readable = self.readable()
            records, rows = self.records[readable], rows[readable]
            if old and np.array_equal(rows, np.arange(len(old.records))):
                return old
            fresh = writer.finish(records[rows < 0])
            if not old or (rows < 0).all():
                writer.keep()
                return fresh
        return (yield from self._merge(old, fresh, rows, records))

    def _decode(
        self, files: list[int], shape: tuple[int, ...], old: Stored | None, writer: Writer
    ) -> Steps[None]:
        by_key = _rows(old, "key") if old and files else {}

        def decode(file: int) -> Decoded:
            try:
                key, source = _read(self.paths[file], self.lengths[file])
                if old and (row := by_key.get(key)) is not None:
                    return key, old.records["native"][row], old.images[row]
                image = decode_for(source, max(shape[:2]))
                return key, (image.height, image.width, len(image.mode)), fit(image, shape)
            except ImageError as error:
                return error.reason
            except OSError as error:
                return str(error.strerror)

        threaded = sum(self.lengths[file] for file in files) > THREADED_BYTES * len(files)
        shown, done = np.empty((0, *shape), np.uint8), 0
        with closing(_batches(decode, files, threaded)) as batches:
            for batch in batches:
                images = self._record(batch, shape)
                # Against the cache, a few files are too little to doubt its shape by.
                if not old and self.natives and working_shape(self.natives, self.size) != shape:
                    return
                writer.append(images)
                if len(shown) < SHOWN:
                    shown = np.concatenate([shown, images[: SHOWN - len(shown)]])
                done += len(batch)
                yield Progress("Reading images", done, len(files), shown)

    def _record(self, batch: dict[int, Decoded], shape: tuple[int, ...]) -> np.ndarray:
        """Note what was found, and return the (m, h, w, c) images."""
        self.failed |= {file: why for file, why in batch.items() if isinstance(why, str)}
        good = {file: found for file, found in batch.items() if not isinstance(found, str)}
        if not good:
            return np.empty((0, *shape), np.uint8)
        keys, natives, images = zip(*good.values(), strict=True)
        self.records["key"][list(good)] = np.array(keys, np.uint64)
        self.records["native"][list(good)] = natives
        self._note(np.array(natives))
        return np.array(images)

    def _merge(
        self, old: Stored, fresh: Stored, rows: np.ndarray, records: np.ndarray
    ) -> Steps[Stored]:
        """A new version with row `rows[i]` of the old one, or where that is -1, the next fresh."""
        fresh_rows = np.cumsum(rows < 0) - 1
        with Writer(self.entry, old.shape) as writer:
            for part in blocks(len(rows), BLOCK_BYTES // old.planes[0].size):
                yield Progress("Updating the cache", part.start, len(rows))
                planes, is_fresh = old.planes[rows[part]], rows[part] < 0
                planes[is_fresh] = fresh.planes[fresh_rows[part][is_fresh]]
                writer.append(planes.transpose(0, 2, 3, 1))
            stored = writer.finish(records)
            writer.keep()
        return stored


def _join(root: str, name: str) -> str:
    """`os.path.join`, with a short cut for the names that cannot be absolute."""
    return os.path.join(root, name) if name[0] == "/" or ":" in name else f"{root}/{name}"  # noqa: PTH118


def _rows(stored: Stored, field: str) -> dict[int, int]:
    return {value: row for row, value in enumerate(stored.records[field].tolist())}


def _read(path: str, length: int) -> tuple[int, Source]:
    if length > STREAMED_BYTES:
        return finish(pixel_cache.content_key(Path(path))), Path(path)
    with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
        content = stream.read()
    return xxh3_64_intdigest(content), content


def _batches(
    decode: Callable[[int], Decoded], files: list[int], threaded: bool
) -> Generator[dict[int, Decoded], None, None]:
    """The results in order, in batches that are neither large nor long in coming."""
    batch: dict[int, Decoded] = {}
    due = time.monotonic() + BATCH_SECONDS
    with closing(_ahead(decode, files) if threaded else (decode(f) for f in files)) as results:
        for file, result in zip(files, results, strict=True):
            batch[file] = result
            if len(batch) == BATCH or file == files[-1] or time.monotonic() > due:
                yield batch
                batch, due = {}, time.monotonic() + BATCH_SECONDS


def _ahead(decode: Callable[[int], Decoded], files: list[int]) -> Generator[Decoded, None, None]:
    """`map` on threads, which stay only a little ahead of the reader."""
    workers = min(worker_count(), MAX_WORKERS)
    pool = ThreadPoolExecutor(workers)
    waiting: deque[Future[Decoded]] = deque()
    try:
        for file in files:
            waiting.append(pool.submit(decode, file))
            if len(waiting) > 8 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
