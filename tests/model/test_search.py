"""The search gives the answers of a brute-force scan, whichever pass serves it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from knn_studio.model.search import METRICS, NeighborIndex, passes, shortlist
from knn_studio.model.search import index as index_module
from knn_studio.model.search.euclidean import euclidean_bounds
from knn_studio.model.search.manhattan import ManhattanBound
from tests.model.brute_force import all_distances, nearest_rows

each_metric = pytest.mark.parametrize("metric", METRICS)
seeds = st.integers(0, 2**32)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def smooth(rng, n, d):
    """Bytes with a few strong directions, like images."""
    waves = np.cos(np.outer(np.arange(4), np.linspace(0, np.pi, d)))
    values = 128 + 30 * rng.standard_normal((n, 4)) @ waves + rng.standard_normal((n, d))
    return values.clip(0, 255).astype(np.uint8)


def noise(rng, n, d):
    return rng.integers(0, 256, (n, d), np.uint8)


def with_outliers(rng, n, d):
    return smooth(rng, n, d) * rng.choice([1, 1e-40, -1e40], (n, 1), p=[0.99, 0.005, 0.005])


def tight_clusters(rng, n, d):
    """Neighbors differ by far less than float32 can tell at their distance from the center."""
    return smooth(rng, 40, d)[rng.integers(0, 40, n)] * 1e6 + rng.integers(0, 3, (n, d))


DATA = {
    "smooth": smooth,
    "noise": noise,
    "ties": lambda rng, n, d: smooth(rng, n, d) // 64,
    "duplicates": lambda rng, n, d: smooth(rng, 30, d)[rng.integers(0, 30, n)],
    "constant": lambda rng, n, d: np.full((n, d), rng.integers(0, 2), np.uint8),
    "zero rows": lambda rng, n, d: smooth(rng, n, d) * (rng.random((n, 1)) < 0.9),
    "float noise": lambda rng, n, d: rng.standard_normal((n, d), np.float32),
    "float32 offset": lambda rng, n, d: smooth(rng, n, d) + np.float32(1e7),
    "float64 offset": lambda rng, n, d: smooth(rng, n, d) + 1e15,
    "huge": lambda rng, n, d: smooth(rng, n, d) * np.float32(1e36),
    "tiny": lambda rng, n, d: smooth(rng, n, d) * 1e-60,
    "outliers": with_outliers,
    "tight clusters": tight_clusters,
}


def check(vectors, queries, metric, k, exclude=None, among=None):
    index = NeighborIndex(vectors, metric)
    distances, rows = index.search(queries, k, exclude=exclude, among=among)
    assert (distances.dtype, rows.dtype) == (np.float64, np.int64)
    for i, query in enumerate(queries):
        measured, expected = index.distances(query), all_distances(vectors, query, metric)
        if vectors.dtype == queries.dtype == np.uint8:
            assert_array_equal(measured, expected)
        else:
            # Sums in another order round differently.
            assert_allclose(measured, expected, rtol=1e-12, atol=1e-13 * (metric == "cosine"))
        if among is not None:
            assert_array_equal(index.distances(query, among=among), measured[among])
        best = nearest_rows(measured, k, -1 if exclude is None else exclude[i], among)
        assert_array_equal(rows[i], best)
        assert_array_equal(distances[i], measured[best])


@each_metric
@pytest.mark.parametrize("kind", DATA)
@seeded(8)
@given(seed=seeds)
def test_matches_brute_force(kind, metric, seed):
    rng = np.random.default_rng(seed)
    n, d = rng.choice([60, 1100, 1500]), rng.choice([1, 3, 75, 130, 301])
    m, k = rng.choice([1, 9, 17]), rng.choice([1, 2, 10, 25])
    data = DATA[kind](rng, n + m, d)
    chosen = rng.integers(0, n + m, m)
    chosen[::2] = np.arange(n, n + m, 2)
    exclude = np.where(chosen < n, chosen, -1) if rng.random() < 0.5 else None
    among = rng.permutation(n) < max(n * rng.random(), k + 1) if rng.random() < 0.5 else None
    check(data[:n], data[chosen], metric, k, exclude, among)


@each_metric
@pytest.mark.parametrize("kind", DATA)
def test_no_score_is_above_the_ceiling_for_its_own_distance(kind, metric):
    data = DATA[kind](np.random.default_rng(0), 1004, 600)
    vectors, queries = data[:1000], data[996:]
    index = NeighborIndex(vectors, metric)
    if metric == "l1":
        bounds = [ManhattanBound(vectors)]
    else:
        bounds = euclidean_bounds(vectors, unit=metric == "cosine", project=True)
    for bound in bounds:
        for query, scores in zip(queries, bound.scores(queries), strict=True):
            assert np.isfinite(scores).all()
            assert (scores <= bound.ceilings(index.distances(query))).all()


@pytest.mark.parametrize(
    ("kind", "metric", "m", "pruned"),
    [
        *(("smooth", metric, m, True) for metric in METRICS for m in (1, 20)),
        ("noise", "l2", 20, True),
        ("noise", "cosine", 20, True),
        ("noise", "l2", 1, False),
        ("noise", "l1", 20, False),
        ("constant", "l2", 20, False),
    ],
)
def test_bounds_save_work_and_a_scan_takes_over_where_they_cannot(
    monkeypatch, kind, metric, m, pruned
):
    pairs, measure = [], shortlist.measure

    def counting(vectors, queries, owners, rows, metric):
        pairs.append(len(rows))
        return measure(vectors, queries, owners, rows, metric)

    monkeypatch.setattr(shortlist, "measure", counting)
    data = DATA[kind](np.random.default_rng(0), 2000 + m, 600)
    check(data[m:], data[:m], metric, 5)
    share = sum(pairs) / (2000 * m)
    assert share < 0.1 if pruned else 1 <= share < 1.1


@each_metric
def test_queries_that_need_different_passes_share_many_blocks_and_tiles(monkeypatch, metric):
    monkeypatch.setattr(passes, "_TILE_PAIRS", 1000)
    monkeypatch.setattr(index_module, "_MAX_BLOCK", 8)
    rng = np.random.default_rng(0)
    parts = smooth(rng, 500, 300), noise(rng, 500, 300), np.full((1200, 300), 9, np.uint8)
    vectors = rng.permutation(np.concatenate(parts))
    check(vectors, vectors[:70], metric, 7, exclude=np.arange(70))


@each_metric
@pytest.mark.parametrize("stored", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("factor", [1.0, 1.003, -1.0, 1e30])
def test_queries_of_another_type_or_range(metric, stored, factor):
    data = smooth(np.random.default_rng(0), 1109, 130)
    check(data[9:].astype(stored), data[:9] * factor, metric, 4)


@each_metric
@pytest.mark.parametrize("n", [1, 2, 1100])
def test_k_can_be_every_row(metric, n):
    data = smooth(np.random.default_rng(0), n + 9, 130)
    check(data[9:], data[:9], metric, n)


@each_metric
@pytest.mark.parametrize("d", [100_003, 2**20 + 1])
def test_very_long_vectors_do_not_overflow(metric, d):
    vectors = np.repeat(np.array([[255], [0], [254], [255]], np.uint8), d, axis=1)
    check(vectors, vectors[[0, 1] * 4], metric, 4)


@each_metric
def test_every_length_around_the_simd_widths(metric):
    for d in range(1, 140):
        vectors = noise(np.random.default_rng(d), 3, d)
        check(vectors, vectors[:1], metric, 3)


def test_float32_neighbors_far_from_the_origin():
    distances, _ = NeighborIndex(np.float32([[10000]])).search(np.float32([[10001]]), 1)
    assert distances[0, 0] == 1


@pytest.mark.parametrize("metric", ["l2", "l1"])
@pytest.mark.parametrize("scale", [5e-324, 1e-163, 1e152, 7e305])
def test_the_ends_of_float64_behave_as_in_a_scan(metric, scale):
    data = smooth(np.random.default_rng(0), 1109, 130) * scale
    _, rows = NeighborIndex(data[9:], metric).search(data[:9], 1)
    with np.errstate(over="ignore"):
        expected = [nearest_rows(all_distances(data[9:], q, metric), 1) for q in data[:9]]
    assert_array_equal(rows, expected)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1000])
def test_cosine_ignores_any_scale(scale):
    data = np.random.default_rng(0).integers(-99, 99, (1100, 20)).astype(np.float64)
    expected = NeighborIndex(data, "cosine").search(data[:9])
    assert_array_equal(NeighborIndex(data * scale, "cosine").search(data[:9] / scale), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_cosine_is_zero_for_a_copy_and_one_for_a_zero_vector(dtype):
    vectors = (255 * np.random.default_rng(0).random((50, 333))).astype(dtype)
    vectors[0] = 0
    index = NeighborIndex(vectors, "cosine")
    table = np.array([index.distances(vector) for vector in vectors])
    assert (np.diag(table)[1:] == 0).all()
    assert (table[0] == 1).all()
    assert (table[:, 0] == 1).all()
    assert (index.search(vectors * 0.3, 1)[0] >= 0).all()


def test_threads_share_an_index():
    data = smooth(np.random.default_rng(0), 1500, 200)
    index = NeighborIndex(data)
    expected = index.search(data[:100])
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(index.search, [data[:100]] * 12):
            assert_array_equal(result, expected)
