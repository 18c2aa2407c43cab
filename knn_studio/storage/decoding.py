"""Decodes a dataset's image files, and takes from the cache those that have not changed."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Container, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from knn_studio.model.parallel import blocks, worker_count
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage import pixel_cache
from knn_studio.storage.dataset import Skipped
from knn_studio.storage.decoder import Decoded, File, Process, decode_file
from knn_studio.storage.interpreter import CAN_START
from knn_studio.storage.pixel_cache import BLOCK_BYTES, RECORD, UNSETTLED, Stored, Writer
from knn_studio.storage.working_size import SMALL_SIDE, working_shape

# On smaller files, threads spend more on passing the GIL around than they gain.
THREADED_BYTES = 12_000
# From this many small files on, processes repay the time that they take to start.
MANY_FILES = 6000
MAX_WORKERS = 8
BATCH = 256
BATCH_SECONDS = 0.1
SHOWN = 1000
T = TypeVar("T")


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
        results = _results([(self.paths[f], self.lengths[f]) for f in files], shape, by_key)
        shown, done = np.empty((0, *shape), np.uint8), 0
        with closing(results):
            for batch in _batches(files, results):
                for file, found in batch.items():
                    if old and isinstance(found, int):
                        row = by_key[found]
                        batch[file] = found, old.records["native"][row], old.images[row].tobytes()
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
        good = {file: found for file, found in batch.items() if isinstance(found, tuple)}
        if not good:
            return np.empty((0, *shape), np.uint8)
        keys, natives, images = zip(*good.values(), strict=True)
        self.records["key"][list(good)] = np.array(keys, np.uint64)
        self.records["native"][list(good)] = natives
        self._note(np.array(natives))
        return np.frombuffer(b"".join(images), np.uint8).reshape(-1, *shape)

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


def _batches(files: list[int], results: Iterator[Decoded]) -> Iterator[dict[int, Decoded]]:
    """The results by file, in batches that are neither large nor long in coming."""
    batch: dict[int, Decoded] = {}
    due = time.monotonic() + BATCH_SECONDS
    for file, result in zip(files, results, strict=True):
        batch[file] = result
        if len(batch) == BATCH or file == files[-1] or time.monotonic() > due:
            yield batch
            batch, due = {}, time.monotonic() + BATCH_SECONDS


def _results(
    files: list[File], shape: tuple[int, ...], known: Container[int]
) -> Generator[Decoded, None, None]:
    """Each file's result in order, by the quickest means for such files."""
    workers = min(worker_count(), MAX_WORKERS)
    if sum(length for _, length in files) > THREADED_BYTES * len(files):
        yield from _ahead(lambda file: decode_file(file, shape, known), files, workers)
        return
    spread = len(files) >= MANY_FILES and workers > 1 and not known and CAN_START
    # The first batch is read here: it shows at once, and often corrects the shape.
    here = BATCH if spread else len(files)
    yield from (decode_file(file, shape, known) for file in files[:here])
    if spread:
        yield from _in_processes(files[here:], shape, workers)


def _in_processes(
    files: list[File], shape: tuple[int, ...], workers: int
) -> Generator[Decoded, None, None]:
    idle: SimpleQueue[Process] = SimpleQueue()

    def decode(part: slice) -> list[Decoded]:
        process = idle.get()
        try:
            return process.decode(files[part], shape)
        finally:
            idle.put(process)

    with ExitStack() as stack:
        for _ in range(workers):
            idle.put(stack.enter_context(Process()))
        parts = _ahead(decode, blocks(len(files), BATCH), workers)
        for results in stack.enter_context(closing(parts)):
            yield from results


def _ahead(
    work: Callable[[Any], T], tasks: Sequence[Any], workers: int
) -> Generator[T, None, None]:
    """`map` on threads, which stay only a little ahead of the reader."""
    pool = ThreadPoolExecutor(workers)
    waiting: deque[Future[T]] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(work, task))
            if len(waiting) > 4 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
