"""Many long float vectors are searched through int16 sketches, and still exactly."""

import numpy as np
import pytest

from knn_studio.model.search import NeighborIndex, euclidean, shorts
from tests.model.test_search import DATA, check

METRICS = pytest.mark.parametrize("metric", ["l2", "cosine"])


@pytest.mark.parametrize(("count", "queries", "rank"), [(1, 1, 1), (300, 7, 126), (513, 4, 251)])
def test_scores_are_just_under_those_in_float64(count, queries, rank):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((count + queries, rank + 1))
    values[0], values[-1] = 1, 1  # Alike and even, for the largest sum and rounding error.
    values = (values * 10.0 ** rng.integers(-6, 6, (len(values), 1))).astype(np.float32)
    squares = np.square(values, dtype=np.float64).sum(axis=1)
    sketches = np.column_stack([values, squares, np.ones(len(values))]).astype(np.float32)
    stored = shorts.ShortSketches(count, rank)
    stored.put(slice(0, count), sketches[:count])
    both = squares[count:, None] + squares[:count]
    exact = both - 2 * values[count:].astype(np.float64) @ values[:count].T
    short = (exact - stored.scores(sketches[count:])) / both
    assert short.min() > 0 and short.max() < 2e-3


@METRICS
@pytest.mark.parametrize("kind", DATA)
def test_no_score_is_above_its_ceiling(kind, metric, monkeypatch):
    monkeypatch.setattr(euclidean, "_MIN_ROWS_FOR_WIDE", 0)
    data = DATA[kind](np.random.default_rng(0), 1304, 280)
    data = data if data.dtype.kind == "f" else data.astype(np.float32)
    vectors, queries = data[:1300], data[1297:]
    bound = euclidean.euclidean_bounds(vectors, unit=metric == "cosine", project=True)[0]
    index = NeighborIndex(vectors, metric)
    for query, scores in zip(queries, bound.scores(queries), strict=True):
        assert np.isfinite(scores).all()
        assert (scores <= bound.ceilings(index.distances(query))).all()


@METRICS
def test_embeddings_match_brute_force(metric):
    rng = np.random.default_rng(0)
    data = (rng.standard_normal((4109, 300)) / np.arange(1, 301) ** 0.6).astype(np.float32)
    vectors = data[:4100]
    assert euclidean.euclidean_bounds(vectors, unit=True, project=True)[0]._shorts
    check(vectors, data[4096:], metric, 10, among=rng.random(4100) < 0.8)
