"""What the index accepts, and what it says about the rest."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from knn_studio.model.errors import InputError
from knn_studio.model.search import METRICS, NeighborIndex
from tests.model.brute_force import all_distances

POINTS = np.array([[0, 0], [3, 4], [1, 0]], np.uint8)


@pytest.mark.parametrize(
    "vectors",
    [
        POINTS.tolist(),
        POINTS.astype(bool),
        -POINTS.astype(np.int8),
        POINTS.astype(np.uint16) * 1000,
        POINTS.astype(np.int32) + 2**30,
        POINTS.astype(np.uint64) + 2**50,
        POINTS.astype(np.float16),
        POINTS.astype(">f4"),
        np.asfortranarray(POINTS),
        POINTS[::-1, ::-1],
        np.broadcast_to(POINTS[1], (3, 2)),
    ],
)
def test_any_real_type_and_layout_is_exact(vectors):
    distances, _ = NeighborIndex(vectors).search(vectors[:1], 3)
    assert_array_equal(distances[0], np.sort(all_distances(vectors, vectors[0], "l2")))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_read_only_memory_map_is_not_copied(tmp_path, metric, dtype):
    values = np.random.default_rng(0).integers(0, 256, (900, 20_000), np.uint8)
    np.save(tmp_path / "vectors.npy", values.astype(dtype))
    vectors = np.load(tmp_path / "vectors.npy", mmap_mode="r")
    NeighborIndex(vectors[:2], metric).search(vectors[:1], 1)
    tracemalloc.start()
    try:
        index = NeighborIndex(vectors, metric)
        _, rows = index.search(vectors[7:8], 1)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (len(index), rows[0, 0]) == (900, 7)
    assert held < vectors.nbytes / 10


def test_the_callers_array_stays_writable():
    vectors = POINTS.copy()
    NeighborIndex(vectors).search(vectors, 1)
    assert vectors.flags.writeable


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_no_queries_give_empty_results(metric, dtype):
    index = NeighborIndex(POINTS.astype(dtype), metric)
    distances, rows = index.search(np.empty((0, 2)), 2, exclude=[])
    assert distances.shape == rows.shape == (0, 2)


@pytest.mark.parametrize(
    ("vectors", "metric", "message"),
    [
        ([], "l2", "nothing to search"),
        (np.empty((3, 0)), "l2", "nothing to search"),
        ([1, 2], "l2", "shape"),
        (np.zeros((2, 2, 2)), "l2", "shape"),
        ([[1, 2], [3]], "l2", "equal length"),
        ([["a"]], "l2", "real numbers"),
        ([[1j]], "l2", "real numbers"),
        ([[np.nan]], "l1", "NaN"),
        (np.float32([[-np.inf]]), "cosine", "infinity"),
        (POINTS, "L3", "Unknown metric"),
    ],
)
def test_bad_data(vectors, metric, message):
    with pytest.raises(InputError, match=message):
        NeighborIndex(vectors, metric)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"queries": [0, 0]}, "shape"),
        ({"queries": [[0, 0, 0]]}, "shape"),
        ({"queries": [[0, np.nan]]}, "NaN"),
        ({"queries": [[0, np.inf]]}, "infinity"),
        *(({"k": k}, "whole number") for k in (0, -1, 1.5, 2.0, True, "1", None)),
        ({"k": 4}, "choose from is 3"),
        ({"k": 3, "exclude": [0]}, "choose from is 2"),
        ({"k": 2, "exclude": [0], "among": [True, True, False]}, "choose from is 1"),
        ({"among": [False] * 3}, "choose from is 0"),
        *(({"exclude": rows}, "exclude") for rows in ([3], [-2], [0, 1], [0.5], 0)),
        *(({"among": mask}, "among") for mask in ([True], [0, 1, 2])),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(InputError, match=message):
        NeighborIndex(POINTS).search(**{"queries": [[0, 0]], "k": 1, **arguments})


def test_excluding_a_barred_row_takes_nothing_away():
    _, rows = NeighborIndex(POINTS).search([[0, 0]], 2, exclude=[0], among=[False, True, True])
    assert rows.tolist() == [[2, 1]]


@pytest.mark.parametrize("query", [[[0, 0]], [0], [0, np.nan]])
def test_bad_query_for_distances(query):
    with pytest.raises(InputError):
        NeighborIndex(POINTS).distances(query)
