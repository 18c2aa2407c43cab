"""k-means segmentation beside scikit-learn, OpenCV and Faiss.

python -m benchmarks.segment speed PHOTO [--megapixels ...] [-k ...] [--peers ...]
python -m benchmarks.segment (window | memory) PHOTO
python -m benchmarks.segment quality FOLDER [-k ...]
"""

import argparse
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import faiss
import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

import knn_studio as ks
from benchmarks.timing import best_of, print_table
from knn_studio.model.segmentation.pixels import Pixels, segment
from knn_studio.model.segmentation.recipe import Recipe
from knn_studio.model.steps import finish

SETTINGS = (("rgb", 0.0), ("lab", 0.0), ("rgb", 0.5), ("lab", 0.5))


def enlarged(path: Path, megapixels: float) -> np.ndarray:
    """A photo as a square, with noise like a sensor's so that its colors grow with its size."""
    side = round((megapixels * 1e6) ** 0.5)
    image = np.asarray(Image.fromarray(ks.read_image(path)).resize((side, side)))
    noise = 4 * np.random.default_rng(0).standard_normal(image.shape, np.float32)
    return (image + noise).round().clip(0, 255).astype(np.uint8)


def by_scikit_learn(image: np.ndarray, k: int) -> np.ndarray:
    return KMeans(k, n_init=1, random_state=0).fit(image.reshape(-1, 3).astype(np.float32)).labels_


def by_opencv(image: np.ndarray, k: int) -> np.ndarray:
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 20, 1.0)
    points = image.reshape(-1, 3).astype(np.float32)
    return cv2.kmeans(points, k, None, stop, 1, cv2.KMEANS_PP_CENTERS)[1]


def by_faiss(image: np.ndarray, k: int) -> np.ndarray:
    points = image.reshape(-1, 3).astype(np.float32)
    model = faiss.Kmeans(3, k, min_points_per_centroid=1)
    model.train(points)
    return model.index.search(points, 1)[1]


PEERS = {"scikit-learn": by_scikit_learn, "OpenCV": by_opencv, "Faiss": by_faiss}


def milliseconds(work: Callable[[], object]) -> float:
    """The best of as many calls as fit in about a second, nine at most."""
    first, _ = best_of(1, work)
    return 1000 * (min(first, best_of(min(8, int(1 / first)), work)[0]) if first < 1 else first)


def speed(options: argparse.Namespace) -> None:
    rows = []
    for megapixels in options.megapixels:
        image = enlarged(options.path, megapixels)
        for k in options.k:
            methods = [segment, *(PEERS[name] for name in options.peers)]
            ours, *theirs = (milliseconds(partial(method, image, k)) for method in methods)
            times = (f"{time:,.1f}" for time in (ours, *theirs))
            rows.append([f"{megapixels:g}", str(k), *times, f"{min(theirs) / ours:.1f}x"])
    print_table(["Megapixels", "k", "kNN Studio, ms", *options.peers, "Lead"], rows)


def first_answer(pixels: Pixels, recipe: Recipe) -> None:
    next((step for step in pixels.cluster(recipe) if step.partial), None)


def final_answer(pixels: Pixels, recipe: Recipe) -> np.ndarray:
    return finish(pixels.cluster(recipe)).centers


def window(options: argparse.Namespace) -> None:
    pixels, screen = Pixels(enlarged(options.path, 12)), slice(None, None, 4)
    rows = []
    for space, position in SETTINGS:
        for k in options.k:
            recipe = Recipe(k, 0, space, position)
            jobs = (
                partial(first_answer, pixels, recipe),
                partial(pixels.label, recipe, final_answer(pixels, recipe), screen, screen),
                partial(final_answer, pixels, recipe),
            )
            rows.append([space, str(position), str(k), *(f"{milliseconds(j):.1f}" for j in jobs)])
    print_table(["Space", "Position", "k", "First centers, ms", "Label 0.75 MP", "Exact"], rows)


def memory(options: argparse.Namespace) -> None:
    photo = enlarged(options.path, 12)
    noise = np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)
    segment(photo[:400, :400], 8)
    rows = []
    for name, image in (("Photo", photo), ("Pure noise", noise)):
        tracemalloc.start()
        segment(image, 64)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([name, f"{image.nbytes / 1e6:.0f}", f"{peak / 1e6:.0f}"])
    print_table(["12 megapixels, k = 64", "Image, MB", "Peak extra, MB"], rows)


def quality(options: argparse.Namespace) -> None:
    images = [ks.read_image(path) for path in sorted(options.path.glob("*.jpg"))]
    rows = []
    for k in options.k:
        peer = KMeans(k, n_init=10, random_state=0)
        excess = [
            segment(image, k).inertia / peer.fit(image.reshape(-1, 3).astype(float)).inertia_ - 1
            for image in images
        ]
        rows.append([str(k), f"{np.mean(excess):+.2%}", f"{max(excess):+.2%}"])
    print_table(["k", "Mean inertia against n_init=10", "Worst"], rows)


def main() -> None:
    tables = {table.__name__: table for table in (speed, window, memory, quality)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("path", type=Path)
    parser.add_argument("--megapixels", type=float, nargs="+", default=[0.001, 0.1, 1, 12, 24])
    parser.add_argument("-k", type=int, nargs="+", default=[2, 8, 64])
    parser.add_argument("--peers", choices=PEERS, nargs="+", default=list(PEERS))
    options = parser.parse_args()
    tables[options.table](options)


if __name__ == "__main__":
    main()
