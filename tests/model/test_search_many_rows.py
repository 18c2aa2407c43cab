"""What the search does differently with many rows, tried on few."""

import numpy as np
import pytest

from knn_studio.model.search import METRICS, NeighborIndex, euclidean, manhattan, shorts
from knn_studio.model.search.groups import find_groups
from tests.model.test_search import DATA, check, noise, smooth


@pytest.fixture(autouse=True)
def _few_are_many(monkeypatch):
    monkeypatch.setattr(euclidean, "_MANY_ROWS", 0)
    monkeypatch.setattr(euclidean, "_MAX_RANK", 13)
    for module in (shorts, manhattan):
        monkeypatch.setattr(module, "TASK_ROWS", 256)


@pytest.mark.parametrize("metric", ["l2", "cosine"])
@pytest.mark.parametrize("d", [1, 12, 240])
@pytest.mark.parametrize("kind", DATA)
def test_no_score_is_above_its_ceiling(kind, d, metric):
    data = DATA[kind](np.random.default_rng(0), 1004, d)
    vectors, queries = data[:1000], data[997:]
    bound = euclidean.euclidean_bounds(vectors, unit=metric == "cosine", project=True)[0]
    index = NeighborIndex(vectors, metric)
    for query, scores in zip(queries, bound.scores(queries), strict=True):
        assert np.isfinite(scores).all()
        assert (scores <= bound.ceilings(index.distances(query))).all()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("queries", [1, 9])
def test_answers_match_brute_force(metric, queries):
    rng = np.random.default_rng(0)
    data = smooth(rng, 1100 + queries, 240)
    check(data[queries:], data[:queries], metric, 10, among=rng.random(1100) < 0.8)


def test_coordinates_are_pooled_only_if_they_vary_together():
    rng = np.random.default_rng(0)
    vectors = smooth(rng, 1100, 240)
    for data, pooled in (
        (vectors, True),
        (np.ascontiguousarray(vectors[:, rng.permutation(240)]), False),
    ):
        bound = euclidean.euclidean_bounds(data, unit=False, project=True)[0]
        assert bound._shorts and (bound._members is not None) == pooled


@pytest.mark.parametrize("d", [1, 7, 48, 301])
def test_every_coordinate_is_in_one_group(d):
    members = find_groups(noise(np.random.default_rng(0), 20, d), 12)
    assert len(members) <= 12
    assert sorted(members[members < d]) == list(range(d))
