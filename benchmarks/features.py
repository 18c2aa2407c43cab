"""Measure the feature sets: accuracy, speed beside their peers, and search among their vectors.

    python -m benchmarks.features accuracy DATASET FEATURES...
    python -m benchmarks.features hog CIFAR_10_DIR
    python -m benchmarks.features networks PHOTOS_DIR [--python PYTHON]
    python -m benchmarks.features rounding DATASET NETWORK...
    python -m benchmarks.features search DATASET FEATURES...

Needs the `bench` extra. `networks` also needs PyTorch, timm and transformers, which may be in the
environment of another `--python`. `accuracy` and `search` compute whatever the cache lacks.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import knn_studio as ks
from benchmarks.timing import best_of, print_table
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.evaluate import assess
from knn_studio.workflows.features.base import Embedding
from knn_studio.workflows.features.catalog import embed, find_features
from knn_studio.workflows.features.encoding import Model, encode, load, network_input
from knn_studio.workflows.features.indexing import index
from knn_studio.workflows.query import Space

K = 10
REPEATS = 2
TIMED_PHOTOS = {"resnet18": 256, "dinov2": 64}
COMPARED_PHOTOS = 16


def score(embedding: Embedding) -> str:
    """Accuracy on the test split, or by leave-one-out where there is none."""
    return f"{finish(assess(Space(embedding, embedding.features.metric), K, 'equal')).accuracy:.2%}"


def accuracy(data: Dataset, names: list[str]) -> None:
    print_table(["Features", "Accuracy"], [[name, score(embed(data, name))] for name in names])


def rounding(data: Dataset, names: list[str]) -> None:
    """What 8 bits cost a network in accuracy."""
    table = []
    for name in names:
        network = find_features(name)
        models = (replace(finish(network.prepare()), quantized=on) for on in (False, True))
        table.append([name, *(score(finish(index(network, model, data))) for model in models)])
    print_table(["Network", "float32", "8 bits"], table)


def hog(data: Dataset) -> None:
    from skimage.feature import hog as peer

    few = np.ascontiguousarray(data.items.images[:3000])
    theirs = partial(peer, pixels_per_cell=(8, 8), cells_per_block=(2, 2), channel_axis=-1)
    rates = (
        len(data.items) / best_of(3, lambda: embed(data, "hog"))[0],
        len(few) / best_of(3, lambda: [theirs(image) for image in few])[0],
    )
    row = [*(f"{rate:,.0f}" for rate in rates), f"{rates[0] / rates[1]:.1f}x"]
    print_table(["kNN Studio, images a second", "scikit-image", "Ratio"], [row])


def networks(data: Dataset, python: str) -> None:
    table = []
    for name, count in TIMED_PHOTOS.items():
        few = replace(data, items=data.items[:count], stored_keys=data.keys[:count])
        model = finish(find_features(name).prepare())
        files, shape = list(data.files[:count]), load(model).shape
        seconds, vectors = best_of(REPEATS, partial(uncached, name, model, few))
        peer_seconds, expected = in_pytorch(python, model, files)
        floats = replace(model, quantized=False)
        exact = np.array([encode(floats, network_input(f, shape)) for f in files[:COMPARED_PHOTOS]])
        rates = [f"{count / each:.1f}" for each in (seconds, peer_seconds)]
        agreement = [agreed(each, expected[: len(each)]) for each in (exact, vectors)]
        table.append([name, str(model.side), *rates, f"{peer_seconds / seconds:.2f}x", *agreement])
    header = ["Network", "Side", "Images a second", "PyTorch", "Ratio"]
    print_table([*header, "Cosine, float32 (mean, least)", "Cosine, 8 bits"], table)


def uncached(name: str, model: Model, data: Dataset) -> np.ndarray:
    with tempfile.TemporaryDirectory() as os.environ["KNN_STUDIO_CACHE"]:
        return finish(index(find_features(name), model, data)).vectors


def in_pytorch(python: str, model: Model, files: list[Path]) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        script, out = Path(__file__).with_name("features_pytorch.py"), Path(folder, "out.npz")
        arguments = [model.architecture, str(model.side), out, *files]
        subprocess.run([python, script, *arguments], check=True)
        with np.load(out) as result:
            return float(result["seconds"]), result["vectors"]


def agreed(first: np.ndarray, second: np.ndarray) -> str:
    cosines = np.vecdot(first, second) / np.sqrt(
        np.vecdot(first, first) * np.vecdot(second, second)
    )
    return f"{cosines.mean():.5f}, {cosines.min():.5f}"


def search(data: Dataset, names: list[str]) -> None:
    import faiss

    from benchmarks.search import faiss_flat, numpy_product, ours, time_method

    methods = {
        "kNN Studio": partial(ours, metric="cosine"),
        "NumPy float32 product": numpy_product,
        "Faiss flat": partial(faiss_flat, metric=faiss.METRIC_INNER_PRODUCT),
    }
    table = []
    for name in names:
        vectors = embed(data, name).vectors
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        rows, queries = np.split(units, [data.train_count])
        exact = None
        for method, build in methods.items():
            cells, found = time_method(build, rows, queries, len(queries))
            exact = found if exact is None else exact
            table.append([name, method, *cells, f"{np.mean(found == exact):.2%}"])
    header = ["Build", f"{len(queries):,} queries", "Both", "One query", "Same rows"]
    print_table(["Features", "Method", *header], table)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the feature sets.")
    parser.add_argument("what", choices=["accuracy", "hog", "networks", "rounding", "search"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("features", nargs="*", default=["hog"])
    parser.add_argument("--python", default=sys.executable, help="one that has PyTorch")
    arguments = parser.parse_args()
    data = ks.open_dataset(arguments.dataset)
    if arguments.what == "hog":
        hog(data)
    elif arguments.what == "networks":
        networks(data, arguments.python)
    else:
        {"accuracy": accuracy, "rounding": rounding, "search": search}[arguments.what](
            data, arguments.features
        )


if __name__ == "__main__":
    main()
