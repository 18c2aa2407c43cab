"""Time and memory on large datasets. Linux only. Give it an empty KNN_STUDIO_CACHE.

python -m benchmarks.scale make CIFAR_10_DIR FOLDER    # writes the datasets, 4.5 GB
python -m benchmarks.scale grow DATASET                # read, reopen, index
python -m benchmarks.scale query DATASET               # one query; needs the `bench` extra
python -m benchmarks.scale jobs DATASET                # the window's sampled jobs
"""

import shutil
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

import knn_studio as ks
from benchmarks.timing import best_of, print_table
from knn_studio.model.metrics import METRICS
from knn_studio.model.parallel import blocks
from knn_studio.model.steps import finish
from knn_studio.workflows.mapping import lay_out
from knn_studio.workflows.query import Space

T = TypeVar("T")
BATCH, FILES = 10_000, 200_000
QUERIES = 15


def varied(records: np.ndarray, seed: int) -> np.ndarray:
    """CIFAR records shifted by up to 4 pixels, half of them flipped, with their colors scaled."""
    rng, records = np.random.default_rng(seed), records.copy()
    images = records[:, 1:].reshape(-1, 3, 32, 32)
    for part in np.array_split(rng.permutation(len(images)), 100):
        y, x = rng.integers(0, 9, 2)
        padded = np.pad(images[part], ((0, 0), (0, 0), (4, 4), (4, 4)), "reflect")
        moved = padded[:, :, y : y + 32, x : x + 32][..., :: rng.choice([1, -1])]
        gains = rng.uniform(0.8, 1.2, (len(part), 3, 1, 1)).astype(np.float32)
        records[part, 1:] = (moved * gains).clip(0, 255).reshape(len(part), -1)
    return records


def make(cifar: Path, folder: Path) -> None:
    def batch(number: int) -> np.ndarray:
        file = cifar / f"data_batch_{number % 5 + 1}.bin"
        records = np.fromfile(file, np.uint8).reshape(BATCH, -1)
        return records if number < 5 else varied(records, number)

    for count in (10**4, 10**5, 10**6):
        (packed := folder / f"cifar-{count}").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(cifar / "test_batch.bin", packed / "test_batch.bin")
        for number in range(count // BATCH):
            batch(number).tofile(packed / f"data_batch_{number + 1}.bin")
    for number in range(FILES // BATCH):
        for item, record in enumerate(batch(number), number * BATCH):
            file = folder / f"files-{FILES}" / str(record[0]) / f"{item}.jpg"
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(record[1:].reshape(3, 32, 32).transpose(1, 2, 0)).save(file, quality=90)


class Meter:
    """Times steps, and watches the process's own memory: all that is not a mapped file."""

    def __init__(self) -> None:
        self._rows: list[list[str]] = []
        self._peak = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            self._look()
            time.sleep(0.02)

    def _look(self) -> None:
        kilobytes = Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]
        self._peak = max(self._peak, int(kilobytes))

    def time(self, name: str, work: Callable[[], T]) -> T:
        self._peak = 0
        seconds, result = best_of(1, work)
        self._look()
        self._rows.append([name, f"{seconds:.2f} s", f"{self._peak * 1024 / 1e6:,.0f} MB"])
        return result

    def report(self, title: str) -> None:
        print_table([title, "Time", "Peak own memory"], self._rows)


def grow(path: Path) -> None:
    """Each step keeps what the earlier ones made, as the window does."""
    meter = Meter()
    meter.time("Read", lambda: ks.open_dataset(path))
    data = meter.time("Reopen", lambda: ks.open_dataset(path))
    vectors, kept = data.train.vectors, []
    for metric in METRICS:
        ks.NeighborIndex(vectors[:2000], metric)  # Loads the kernels.
        kept.append(meter.time(f"Index, {metric}", partial(ks.NeighborIndex, vectors, metric)))
    edges = meter.time("HOG", lambda: ks.embed(data, "hog")).vectors
    del kept[0]  # The window keeps three indexes.
    meter.time("Index, HOG", lambda: ks.NeighborIndex(edges, "cosine"))
    meter.report(path.name)


def typical(work: Callable[[Any], object], queries: Iterable[np.ndarray]) -> str:
    """The median over the queries of the better of two runs."""
    return f"{statistics.median(best_of(2, partial(work, q))[0] for q in queries) * 1000:.1f} ms"


def query(path: Path) -> None:
    import faiss

    data, rows = ks.open_dataset(path), []
    vectors, queries = data.train.vectors, data.items.vectors[-QUERIES:]
    everyone = np.arange(len(vectors)) > 0
    for metric in METRICS:
        space = Space(ks.embed(data, "pixels"), metric)
        calls = [
            lambda vector, space=space: space.index.search(vector[None], 10),
            partial(space.nearest, count=208, candidates=everyone),
            space.index.distances,
        ]
        rows.append([f"kNN Studio, {metric}", *(typical(call, queries) for call in calls)])
    flat = faiss.IndexScalarQuantizer(vectors.shape[1], faiss.ScalarQuantizer.QT_8bit_direct)
    for part in blocks(len(vectors), 10 * BATCH):
        flat.add_sa_codes(vectors[part])
    scan = typical(lambda vector: flat.search(vector[None].astype(np.float32), 10), queries)
    rows.append(["Faiss 8-bit direct, l2", scan, "", ""])
    print_table([path.name, "10 nearest", "208 nearest, masked", "All distances"], rows)


def jobs(path: Path) -> None:
    meter, data = Meter(), ks.open_dataset(path)
    meter.time("Evaluate 2,000", lambda: ks.evaluate(data, sample=2000))
    meter.time("Audit 5,000", lambda: ks.audit(data, sample=5000))
    meter.time("Map 30,000", lambda: finish(lay_out(Space(ks.embed(data, "pixels"), "l2"), 30_000)))
    meter.report(path.name)


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {f.__name__: f for f in (make, grow, query, jobs)}
    commands[sys.argv[1]](*map(Path, sys.argv[2:]))
