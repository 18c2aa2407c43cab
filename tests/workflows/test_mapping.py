import subprocess
import sys
import tracemalloc
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from openTSNE import TSNE
from scipy.spatial.distance import cdist

from knn_studio.model.errors import InputError
from knn_studio.model.layout import tsne
from knn_studio.model.layout.neighbors import neighbors
from knn_studio.model.layout.projection import project
from knn_studio.model.steps import finish
from knn_studio.storage.cache import cache_folder
from knn_studio.storage.dataset import Dataset, Numbered, Split
from knn_studio.workflows import mapping
from knn_studio.workflows.features.pixels import PIXELS
from knn_studio.workflows.mapping import estimate_seconds, lay_out
from knn_studio.workflows.query import Space


def space_of(vectors, metric="l2", label=0):
    """The last third are test images. The pictures are the same whatever the vectors."""
    n = len(vectors)
    train = n - n // 3
    items = Split(np.zeros((n, 1, 1, 1), np.uint8), np.full(n, label), Numbered(train, range(n)))
    dataset = Dataset(Path("data"), ["a", "b"], items, train)
    return Space(replace(PIXELS.of(dataset), vectors=vectors), metric)


def clusters(n, d=80):
    """Row i is in cluster i % 6."""
    rng = np.random.default_rng(1)
    centers = rng.uniform(60, 200, (6, d))
    return (centers[np.arange(n) % 6] + rng.normal(0, 10, (n, d))).astype(np.uint8)


def run(space, sample=None):
    steps = []
    layout = finish(lay_out(space, sample), steps.append)
    return layout, [step.partial for step in steps if step.partial]


def nearest(vectors, k=10):
    return cdist(vectors, vectors).argsort(axis=1)[:, 1 : k + 1]


def kept(vectors, points):
    return (nearest(vectors)[:, :, None] == nearest(points)[:, None]).any(axis=2).mean()


@pytest.fixture(scope="module")
def cloud():
    """Vectors, and the share of their neighbors that openTSNE's default keeps."""
    vectors = np.random.default_rng(0).normal(size=(400, 6)) * [3, 2, 1.5, 1.5, 1, 1]
    return vectors, kept(vectors, TSNE(random_state=0).fit(vectors))


@pytest.mark.parametrize("grid_from", [0, 10**6])
def test_settles_steadily_into_a_map_as_good_as_opentsne(monkeypatch, cloud, grid_from):
    monkeypatch.setattr(mapping, "FRAME_SECONDS", 0)
    monkeypatch.setattr(tsne, "_MIN_POINTS_FOR_GRID", grid_from)
    vectors, default_kept = cloud
    layout, partials = run(space_of(vectors.astype(np.float32)))
    assert layout.settled and not any(partial.settled for partial in partials)
    assert kept(vectors, layout.points) > default_kept - 0.02
    assert np.corrcoef(partials[0].points[:, 0], layout.points[:, 0])[0, 1] > 0.8
    assert max(np.abs(a.points - b.points).mean() for a, b in pairwise(partials)) < 0.1


@pytest.mark.parametrize("metric", ["l2", "l1", "cosine"])
def test_clusters_stay_together(metric):
    layout, _ = run(space_of(clusters(120), metric))
    assert (nearest(layout.points) % 6 == np.arange(120)[:, None] % 6).all()


@pytest.mark.parametrize(
    ("metric", "name"), [("l2", "euclidean"), ("l1", "cityblock"), ("cosine", "cosine")]
)
def test_neighbors_are_ranked_in_the_metric(metric, name):
    vectors, rows = clusters(400), np.arange(1, 400, 2)[:100]
    distances, found = finish(neighbors(vectors, rows, metric, 10))
    true = cdist(vectors[rows], vectors[rows], name)
    assert np.allclose(distances, np.sort(true)[:, 1:11])
    assert np.allclose(distances, np.take_along_axis(true, found, axis=1))


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_projection_is_pca(scale):
    vectors = np.random.default_rng(0).normal(5, 1, (300, 40)) * 0.7 ** np.arange(40)
    points = finish(project((vectors * scale).astype(np.float32), np.arange(300), "l2", 2))
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    expected = np.abs(left[:, :2] * sizes[:2])
    assert np.allclose(np.abs(points) / np.abs(points).max(), expected / expected.max(), atol=1e-3)


@pytest.mark.parametrize("d", [1, 80])
@pytest.mark.parametrize("n", [1, 2, 5, 10, 30])
def test_few_images(n, d):
    vectors = clusters(n, d)
    layout, _ = run(space_of(vectors))
    assert layout.items.tolist() == list(range(n))
    assert layout.points.shape == (n, 2) and layout.points.dtype == np.float32
    assert np.abs(layout.points).max() == pytest.approx(int(n > 1))
    assert len(np.unique(layout.points, axis=0)) == len(np.unique(vectors, axis=0))


@pytest.mark.parametrize("metric", ["l2", "cosine"])
def test_constant_and_parallel_vectors(metric):
    assert not run(space_of(np.zeros((50, 8), np.uint8), metric))[0].points.any()
    grays = np.arange(100, dtype=np.uint8)[:, None].repeat(8, axis=1)
    assert np.isfinite(run(space_of(grays, metric))[0].points).all()


def test_copies_share_a_point_and_move_nothing():
    vectors = clusters(60)
    source = np.r_[0:60, [7] * 500, 59:0:-1]
    assert np.array_equal(
        run(space_of(vectors[source]))[0].points, run(space_of(vectors))[0].points[source]
    )


def test_a_sample_is_the_map_of_its_items():
    vectors = clusters(200)
    layout, _ = run(space_of(vectors), 50)
    assert len(layout.items) == 50 and (np.diff(layout.items) > 0).all() and layout.items[-1] > 150
    assert np.array_equal(layout.points, run(space_of(vectors[layout.items]))[0].points)
    assert len(run(space_of(vectors), 999)[0].items) == 200
    assert estimate_seconds(space_of(vectors), 50) < estimate_seconds(space_of(vectors))


@pytest.mark.parametrize("sample", [0, -1, 2.5])
def test_bad_sample(sample):
    with pytest.raises(InputError, match="sample"):
        run(space_of(clusters(5)), sample)


def test_cache_follows_content_but_not_labels():
    vectors = clusters(40)
    first, _ = run(space_of(vectors))
    again, partials = run(space_of(vectors.copy(), label=1))
    assert not partials and again.settled and np.array_equal(first.points, again.points)
    assert run(space_of(vectors, "l1"))[1] and run(space_of(vectors), 20)[1]
    assert run(space_of(vectors[::-1]))[1]
    vectors[-1, -1] += 1
    assert run(space_of(vectors))[1]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-8], lambda b: b[:-4] + b"oops"])
def test_damaged_cache_is_made_again_the_same(damage):
    space = space_of(clusters(40))
    first, _ = run(space)
    (file,) = cache_folder().glob("layouts/*/*")
    file.write_bytes(damage(file.read_bytes()))
    again, partials = run(space)
    assert partials and np.array_equal(first.points, again.points)
    assert not run(space)[1]


def test_unwritable_cache_still_gives_a_map():
    cache_folder().write_text("in the way")
    assert run(space_of(clusters(20)))[0].settled


def test_cancelled_map_is_not_cached():
    steps = lay_out(space_of(clusters(40)))
    next(step for step in steps if step.task == "Settling the map" and step.partial)
    steps.close()
    assert not list(cache_folder().glob("layouts/*/*"))


def test_pixels_are_not_copied_whole(monkeypatch):
    monkeypatch.setattr("knn_studio.model.parallel.worker_count", lambda: 2)
    vectors = np.random.default_rng(0).integers(0, 256, (20_000, 2048), np.uint8)
    tracemalloc.start()
    next(step for step in lay_out(space_of(vectors)) if step.partial)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < vectors.nbytes / 2


def test_first_picture_needs_no_heavy_library():
    script = """
import sys, knn_studio as ks
from knn_studio.workflows.features.pixels import PIXELS
from knn_studio.workflows.mapping import Space, lay_out
space = Space(PIXELS.of(ks.open_dataset(ks.sample_path())), "l2")
next(step for step in lay_out(space) if step.partial)
assert not {"numba", "scipy", "openTSNE"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
