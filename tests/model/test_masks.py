import numpy as np
import pytest
from scipy import ndimage, spatial

from knn_studio.model.segmentation.masks import object_mask
from tests.pictures import noise


def test_clusters_join_specks_drop_and_holes_fill():
    labels = np.zeros((10, 10), np.int8)
    labels[2:8, 2:5], labels[2:8, 5:8], labels[0, 0] = 1, 2, 1
    labels[4, 4], labels[5, 5] = 0, -1
    assert object_mask(labels, [1, 2], False, 0).sum() == 35
    assert object_mask(labels, [1, 2], False, 0.02).sum() == 34
    filled = object_mask(labels, {1, 2}, True, 0.02)
    assert (filled.sum(), filled[4, 4], filled[5, 5]) == (35, True, False)
    assert not object_mask(labels, [], True, 0.02, convex=True).any()


@pytest.mark.parametrize("seed", range(5))
def test_filling_matches_scipy(seed):
    labels = (noise(30, 41, 1, seed) < 125).astype(np.int8)
    np.testing.assert_array_equal(object_mask(labels, [1], True), ndimage.binary_fill_holes(labels))

    expected, places = labels > 0, np.moveaxis(np.indices(labels.shape), 0, -1)
    pieces, count = ndimage.label(labels)
    for piece in range(1, count + 1):
        points = places[pieces == piece]
        if np.ptp(points, axis=0).all():
            sides = spatial.ConvexHull(points).equations
            expected |= (places @ sides[:, :2].T + sides[:, 2] < 1e-9).all(-1)
    np.testing.assert_array_equal(object_mask(labels, [1], convex=True), expected)


def test_a_circle_restores_a_ball_with_a_side_missing():
    rows, columns = np.indices((120, 140))
    ball = np.hypot(rows - 60, columns - 75) <= 50
    labels = (ball & (rows < 85)).astype(np.int8)
    labels[0, :9] = 1
    assert (object_mask(labels, [1], circle=True) != ball).sum() < 0.04 * ball.sum()
    assert object_mask(np.int8([[0, 1, 0]]), [1], circle=True).tolist() == [[False, True, False]]
    assert not object_mask(labels, [], circle=True).any()
