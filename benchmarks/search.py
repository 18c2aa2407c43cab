"""Time the exact search beside NumPy, scikit-learn and Faiss.

    python -m benchmarks.search CIFAR_10_DIR [OTHER_DATASET...]

Needs the `bench` extra and about 4 GB of memory, and takes three to four minutes on two cores.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

import knn_studio
from benchmarks.timing import best_of, print_table
from knn_studio.model.metrics import METRICS, Metric
from knn_studio.model.parallel import blocks
from knn_studio.model.search import NeighborIndex

K = 10
REPEATS = 2
SINGLE_QUERIES = 20

# A method takes the (n, d) vectors and gives a function from (m, d) queries to (m, k) rows.
Search = Callable[[np.ndarray], np.ndarray]
Method = Callable[[np.ndarray], Search]


def ours(vectors: np.ndarray, metric: Metric = "l2", k: int = K) -> Search:
    index = NeighborIndex(vectors, metric)
    return lambda queries: index.search(queries, k)[1]


def numpy_product(vectors: np.ndarray) -> Search:
    rows = vectors.astype(np.float32)
    squares = np.einsum("ij,ij->i", rows, rows)

    def search_block(queries: np.ndarray) -> np.ndarray:
        scores = (queries.astype(np.float32) * -2) @ rows.T
        scores += squares
        best = np.argpartition(scores, K)[:, :K]
        return np.take_along_axis(best, np.take_along_axis(scores, best, 1).argsort(), 1)

    return lambda queries: np.vstack([search_block(queries[b]) for b in blocks(len(queries), 1000)])


def scikit_learn(vectors: np.ndarray) -> Search:
    model = NearestNeighbors(n_neighbors=K, algorithm="brute").fit(vectors.astype(np.float32))
    return lambda queries: model.kneighbors(queries.astype(np.float32), return_distance=False)


def filled(index: faiss.Index, vectors: np.ndarray) -> Search:
    index.add(vectors.astype(np.float32))
    return lambda queries: index.search(queries.astype(np.float32), K)[1]


def faiss_flat(vectors: np.ndarray, metric: int = faiss.METRIC_L2) -> Search:
    return filled(faiss.IndexFlat(vectors.shape[1], metric), vectors)


def faiss_bytes(vectors: np.ndarray) -> Search:
    direct = faiss.ScalarQuantizer.QT_8bit_direct
    return filled(faiss.IndexScalarQuantizer(vectors.shape[1], direct), vectors)


def faiss_panorama(vectors: np.ndarray, levels: int = 32, batch: int = 128) -> Search:
    d = vectors.shape[1]
    rotation = faiss.PCAMatrix(d, d)
    rotation.train(vectors[:10_000].astype(np.float32))
    index = faiss.IndexPreTransform(rotation, faiss.IndexFlatL2Panorama(d, levels, batch))
    return filled(index, vectors)


def time_method(
    method: Method, vectors: np.ndarray, queries: np.ndarray, timed: int, builds: int = REPEATS
) -> tuple[list[str], np.ndarray]:
    """Cells for build, batch, both and one query, and the rows found for the first `timed`."""
    build, search = best_of(builds, lambda: method(vectors))
    batch, found = best_of(REPEATS, lambda: search(queries[:timed]))
    batch *= len(queries) / len(found)
    singles, _ = best_of(3, lambda: [search(query[None]) for query in queries[:SINGLE_QUERIES]])
    cells = [f"{seconds:.3f} s" for seconds in (build, batch, build + batch)]
    return [*cells, f"{singles / SINGLE_QUERIES * 1000:.2f} ms"], found


def compare_with_peers(vectors: np.ndarray, queries: np.ndarray) -> None:
    m = len(queries)
    methods: list[tuple[str, Metric, Method, int]] = [
        *(("kNN Studio", metric, partial(ours, metric=metric), m) for metric in METRICS),
        ("kNN Studio, k=210", "l2", partial(ours, k=210), 2000),
        ("NumPy float32 product", "l2", numpy_product, 2000),
        ("scikit-learn, brute", "l2", scikit_learn, 512),
        ("Faiss flat", "l2", faiss_flat, 2000),
        ("Faiss 8-bit direct", "l2", faiss_bytes, 256),
        ("Faiss Panorama, with its rotation", "l2", faiss_panorama, 2000),
        ("Faiss flat", "l1", partial(faiss_flat, metric=faiss.METRIC_L1), 100),
    ]
    exact: dict[Metric, np.ndarray] = {}
    table = []
    for name, metric, method, timed in methods:
        # Panorama's build alone takes a large part of the run.
        builds = 1 if method is faiss_panorama else REPEATS
        cells, found = time_method(method, vectors, queries, timed, builds)
        same = np.mean(found[:, :K] == exact.setdefault(metric, found)[: len(found)])
        table.append([name, metric, *cells, f"{len(found):,}", f"{same:.2%}"])
    header = ["Build", f"{m:,} queries", "Both", "One query", "Queries timed", "Same rows"]
    print_table(["Method", "Distance", *header], table)


def other_inputs(
    vectors: np.ndarray, queries: np.ndarray, datasets: list[Path]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (len(vectors) + 2000, vectors.shape[1]), np.uint8)
    yield "Byte noise", noise[2000:], noise[:2000]
    for d in (384, 8):
        noise = rng.standard_normal((52_000, d), np.float32)
        yield "Float noise", noise[2000:], noise[:2000]
    yield "Few images", vectors[:500], queries[:2000]
    yield "100 images, repeated", vectors[rng.integers(0, 100, 20_000)], queries[:2000]
    for path in datasets:
        train, test = read_vectors(path)
        yield path.name, train, test[:2000]


def compare_on_other_inputs(inputs: Iterator[tuple[str, np.ndarray, np.ndarray]]) -> None:
    table = []
    for name, vectors, queries in inputs:
        row = [name, "{:,} x {:,}".format(*vectors.shape)]
        for method in (ours, numpy_product):
            cells, _ = time_method(method, vectors, queries, len(queries))
            row += cells[2:]
        table.append(row)
    header = ["Build and 2,000 queries", "One query"]
    print_table(["Input (L2)", "Shape", *header, *(f"NumPy: {h.lower()}" for h in header)], table)


def read_vectors(path: Path) -> tuple[np.ndarray, np.ndarray]:
    data = knn_studio.open_dataset(path)
    if data.test is None:
        raise SystemExit(f"{path} has no test images to use as queries.")
    return data.train.vectors, data.test.vectors


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the exact search beside its peers.")
    parser.add_argument("cifar", type=Path, help="the folder of CIFAR-10's binary batches")
    parser.add_argument("others", type=Path, nargs="*", help="more datasets, timed beside NumPy")
    arguments = parser.parse_args()
    vectors, queries = read_vectors(arguments.cifar)
    libraries = [
        [Path(pool["filepath"]).parent.name, pool.get("architecture", ""), str(pool["num_threads"])]
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    ]
    print_table(["BLAS", "Kernel", "Threads"], libraries)
    compare_with_peers(vectors, queries)
    compare_on_other_inputs(other_inputs(vectors, queries, arguments.others))


if __name__ == "__main__":
    main()
