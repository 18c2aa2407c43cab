"""Measure the map beside openTSNE's default: time, neighbors kept, and how responsive it stays.

    python -m benchmarks.mapping DATASET [--sample 10000] [--features pixels] [--alone]

openTSNE gets every core and the same images in 50 PCA dimensions, which are made off the clock.
The map starts from the whole vectors with an empty cache. Imports and compiling are not timed.
"""

import argparse
import os
import tempfile
import threading
import time
from collections.abc import Callable

import numpy as np
from openTSNE import TSNE
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

import knn_studio as ks
from benchmarks.timing import Result, print_table
from knn_studio.model.steps import Progress, finish
from knn_studio.workflows.mapping import estimate_seconds, lay_out
from knn_studio.workflows.query import Space

K = 10
PROBES = 2000


def watched(work: Callable[[], Result]) -> tuple[list[str], Result]:
    """Wall and processor time, and the longest wait of a thread that ticks as a window does."""
    ticks, over = [time.perf_counter()], threading.Event()

    def tick() -> None:
        while not over.wait(0.005):
            ticks.append(time.perf_counter())

    ticker, used = threading.Thread(target=tick), time.process_time()
    ticker.start()
    result = work()
    over.set()
    ticker.join()
    wall, used = ticks[-1] - ticks[0], time.process_time() - used
    return [f"{wall:.1f} s", f"{used:.1f} s", f"{np.diff(ticks).max() * 1000:.0f} ms"], result


def kept(points: np.ndarray, probes: np.ndarray, true: np.ndarray) -> str:
    """The share of the probes' true neighbors that are among their K nearest on the map."""
    found = KDTree(points).query(points[probes], K + 1)[1]
    return f"{(true[:, :, None] == found[:, None]).any(axis=2).mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--features", default="pixels")
    parser.add_argument("--alone", action="store_true", help="leave openTSNE out")
    options = parser.parse_args()
    embedding = ks.embed(ks.open_dataset(options.dataset), options.features)
    space = Space(embedding, embedding.features.metric)
    steps: list[float] = []
    frames: list[float] = []

    def note(progress: Progress) -> None:
        steps.append(time.perf_counter())
        if progress.partial:
            frames.append(steps[-1])

    with tempfile.TemporaryDirectory() as cache:
        os.environ["KNN_STUDIO_CACHE"] = cache
        finish(lay_out(space, 100))
        start = time.perf_counter()
        times, layout = watched(lambda: finish(lay_out(space, options.sample), note))
        cached, _ = watched(lambda: finish(lay_out(space, options.sample)))
    estimate = estimate_seconds(space, options.sample)
    print(
        f"{len(layout.items):,} points, estimated at {estimate:.0f} s."
        f" First picture at {frames[0] - start:.2f} s, second at {frames[1] - start:.1f} s,"
        f" then {(len(frames) - 2) / (frames[-1] - frames[1]):.1f} a second."
        f" Longest step {np.diff(steps).max():.2f} s. From the cache {cached[0]}.\n",
        flush=True,
    )

    vectors = embedding.vectors[layout.items]
    probes = np.random.default_rng(0).permutation(len(vectors))[:PROBES]
    _, true = ks.NeighborIndex(vectors, space.metric).search(vectors[probes], K, exclude=probes)
    rows = [["kNN Studio", *times, kept(layout.points, probes, true)]]
    if not options.alone:
        floats = vectors.astype(np.float32)
        pca = PCA(50, copy=False, svd_solver="randomized", random_state=0)
        reduced = pca.fit_transform(normalize(floats) if space.metric == "cosine" else floats)
        times, points = watched(lambda: TSNE(n_jobs=-1, random_state=0).fit(reduced))
        rows.append(["openTSNE", *times, kept(np.asarray(points), probes, true)])
    print_table(["Layout", "Time", "Processor", "Longest stall", f"{K} neighbors kept"], rows)


if __name__ == "__main__":
    main()
