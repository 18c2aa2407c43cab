import itertools

import numpy as np
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier

from knn_studio.model.errors import InputError
from knn_studio.model.patches.ballot import hold_vote, spread_order
from knn_studio.model.patches.recipe import Recipe, Window, rows_at
from knn_studio.model.patches.summary import summarize
from knn_studio.model.patches.trees import from_sklearn, from_xgboost, join
from knn_studio.model.pixels import flatten
from knn_studio.model.sampling import hold_out, quotas
from tests.pictures import noise


def vote_on(labels, classes=3, full=False):
    return hold_vote(lambda places: labels.ravel()[places], labels.shape, classes, full)


def test_the_matrix_has_a_row_for_each_position_in_reading_order():
    image, window = noise(8, 10), Window(4, 3, 2, 5)
    expected = [
        np.concatenate([image[y : y + 3, x : x + 4, plane].ravel() for plane in range(3)])
        for y in (0, 5)
        for x in (0, 2, 4, 6)
    ]
    matrix = window.matrix(image)
    assert (matrix.shape, matrix.dtype) == ((8, 36), np.uint8)
    assert window.positions(image.shape) == (2, 4)
    assert np.array_equal(matrix, expected)
    assert np.array_equal(rows_at(window.over(image), np.array([6, 1])), matrix[[6, 1]])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Window(4, 3, 0, 1), "at least 1"),
        (lambda: Window(2.5, 3, 1, 1), "whole number"),
        (lambda: Window(11, 3, 1, 1).matrix(noise(8, 10)), "10x8 image is smaller than the 11x3"),
        (lambda: Recipe(Window(1, 1, 1, 1), "svm"), "forest, xgboost, knn"),
        (lambda: Recipe(Window(1, 1, 1, 1), RandomForestClassifier), "scikit-learn"),
        (lambda: Recipe(Window(1, 1, 1, 1), scale=0), "scale"),
        (lambda: Recipe(Window(1, 1, 1, 1), seed=-1), "seed"),
        (lambda: Recipe(Window(500, 500, 1, 1), scale=1000).check((8, 8, 3)), "too many"),
    ],
)
def test_bad_settings_are_explained(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("shape", [(9, 14, 3), (8, 8, 1), (1, 1, 3), (2, 7, 1), (5, 1, 3)])
def test_the_summary_is_the_documented_one(shape):
    image = np.atleast_3d(noise(*shape))
    red, green, blue = np.broadcast_to(image, (*shape[:2], 3)).astype(int).transpose(2, 0, 1)
    gray = (red + 2 * green + blue) // 4
    falling, rising = gray[1:, 1:] - gray[:-1, :-1], gray[:-1, 1:] - gray[1:, :-1]
    changes = [falling + rising, falling - rising, 2 * falling, 2 * rising]
    maps = [np.pad(abs(change), (0, 1)) for change in changes] + [gray]
    maps += [128 + red - green, 128 + (red + green) // 2 - blue] if shape[2] == 3 else []
    spans = [itertools.pairwise(np.unique(np.arange(5) * side // 4)) for side in shape[:2]]
    cells = [np.s_[a:b, c:d] for (a, b), (c, d) in itertools.product(*spans)] + [np.s_[:]]
    expected = np.clip([m[cell].sum() // m[cell].size for cell in cells for m in maps], 0, 255)
    assert np.array_equal(summarize(flatten(image)[None], shape)[0], expected)


def test_trees_as_arrays_answer_as_their_libraries_do():
    rows = noise(900, 6, 1) // 16
    labels, asked = (rows[:, 0] + rows[:, 1]) % 3, noise(500, 6, 1, seed=1) // 16
    forest = RandomForestClassifier(7, min_samples_leaf=9, random_state=0).fit(rows, labels)
    trees = join([from_sklearn(tree.tree_, np.arange(3), 3) for tree in forest.estimators_])
    trees.check(6, 3)
    assert np.array_equal(trees.predict(asked), forest.predict(asked))

    settings = {"objective": "multi:softmax", "num_class": 3, "base_score": 0.5, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(rows, labels), 5)
    trees = from_xgboost(bytes(booster.save_raw("json")))
    trees.check(6, 3)
    assert np.array_equal(trees.predict(asked), booster.predict(xgboost.DMatrix(asked)))


@pytest.mark.parametrize("grid", [(1, 1), (1, 90), (90, 1), (48, 72)])
def test_the_order_visits_each_window_once_from_the_middle(grid):
    order = spread_order(*grid)
    assert sorted(order) == list(range(grid[0] * grid[1]))
    assert np.unravel_index(order[0], grid) == (grid[0] // 2, grid[1] // 2)


@pytest.mark.parametrize("count", [64, 160, 640])
def test_any_first_few_windows_cover_the_picture_evenly(count):
    down, across = np.divmod(spread_order(48, 72)[:count], 72)
    regions = np.bincount(down // 12 * 4 + across // 18, minlength=16)
    assert abs(regions - count / 16).max() <= 3
    stripes = np.bincount(down % 2 * 2 + across % 2, minlength=4)
    assert abs(stripes - count / 4).max() <= 3


def test_a_clear_winner_needs_one_batch_and_a_dead_heat_all_windows():
    clear = vote_on(np.full((50, 50), 2))
    assert (clear.winner, clear.tied, clear.counts.tolist()) == (2, False, [0, 0, 32])
    assert sorted(clear.order) == np.flatnonzero(clear.labels >= 0).tolist()
    halves = vote_on(np.arange(2500).reshape(50, 50) // 1250)
    assert halves.tied and halves.counts.tolist() == [1250, 1250, 0]


@pytest.mark.parametrize(("share", "least"), [(0.51, 0.95), (0.55, 0.99)])
def test_sampling_seldom_picks_the_loser_of_a_close_race(share, least):
    random, votes = np.random.default_rng(0), (np.arange(2500) < 2500 * share).astype(int)
    winners = [vote_on(random.permutation(votes).reshape(50, 50)).winner for _ in range(600)]
    assert np.mean(winners) >= least


def test_a_tie_goes_the_same_way_however_the_classes_are_numbered():
    labels = np.array([[0, 0, 1], [1, 2, 2]])
    for numbers in map(np.array, itertools.permutations(range(3))):
        ballot = vote_on(numbers[labels], full=True)
        assert ballot.tied and ballot.winner == numbers[labels[1, 1]]


def test_rows_are_shared_evenly_and_every_class_stays_in_training():
    labels = np.repeat([0, 1, 2, 3], [50, 20, 2, 1])
    _, held = hold_out(labels, np.arange(73), 0.2, 5000, 0)
    assert np.bincount(labels[held]).tolist() == [10, 4, 1]
    shares = quotas(labels, 200, 0)
    assert (shares.sum(), shares.min(), shares.max()) == (200, 2, 3)
    even = np.arange(100) % 4
    assert np.bincount(even, quotas(even, 8, 0)).tolist() == [2, 2, 2, 2]
