from collections import Counter
from itertools import product

import numpy as np
import pytest

from knn_studio.model.features import hog
from knn_studio.model.features.drawing import INK, color_tiles, edge_strokes
from knn_studio.model.features.histogram import histogram
from tests.pictures import noise, photo

SHAPES = [(32, 32, 3), (9, 14, 3), (28, 28, 1), (3, 3, 3), (1, 1, 1), (2, 7, 3), (7, 1, 3)]


def plain_hog(image):
    height, width, _ = image.shape
    image, cells = image.astype(float), np.zeros((hog.CELLS, hog.CELLS, hog.DIRECTIONS))
    centers, ways = np.arange(hog.CELLS) + 0.5, np.arange(hog.DIRECTIONS)
    for y, x in product(range(1, height - 1), range(1, width - 1)):
        down, across = image[y + 1, x] - image[y - 1, x], image[y, x + 1] - image[y, x - 1]
        steepest = (down**2 + across**2).argmax()
        turn = np.arctan2(down[steepest], across[steepest]) / np.pi * hog.DIRECTIONS
        apart = (
            (y + 0.5) * hog.CELLS / height - centers,
            (x + 0.5) * hog.CELLS / width - centers,
            (turn - ways + 4) % hog.DIRECTIONS - 4,
        )
        shares = [np.maximum(1 - np.abs(each), 0) for each in apart]
        cells += np.hypot(down, across)[steepest] * np.einsum("i,j,k->ijk", *shares)
    corners = product(range(hog.CELLS - 1), repeat=2)
    blocks = [cells[top : top + 2, left : left + 2].ravel() for top, left in corners]
    return np.concatenate([b / np.sqrt(b @ b + hog.FAINTEST) for b in blocks])


@pytest.mark.parametrize("shape", SHAPES)
def test_hog_matches_a_plain_loop_whatever_the_batch(shape):
    images = np.array([np.atleast_3d(noise(*shape, seed=seed)) for seed in range(3)])
    vectors = hog.hog(images)
    np.testing.assert_allclose((vectors[2] + hog.TYPICAL) ** 2, plain_hog(images[2]), atol=1e-5)
    assert np.array_equal(hog.hog(images[2:])[0], vectors[2])


@pytest.mark.parametrize("shape", SHAPES)
def test_histogram_holds_each_colors_share(shape):
    images = np.array([np.atleast_3d(noise(*shape, seed=seed)) for seed in range(2)])
    levels = (8, 8, 8) if shape[2] == 3 else (32,)
    expected = np.zeros(levels)
    pixels = images[1].reshape(-1, shape[2]) // (256 // levels[0])
    for color, count in Counter(map(tuple, pixels)).items():
        expected[color] = count / len(pixels)
    np.testing.assert_allclose(histogram(images)[1], expected.ravel(), rtol=1e-6)


def test_tiles_have_the_area_of_their_colors():
    image = np.full((8, 8, 3), (200, 10, 10), np.uint8)
    image[:2] = (10, 10, 200)
    tiles = color_tiles(image)
    assert (tiles == (10, 10, 200)).all(axis=2).mean() == pytest.approx(0.25, abs=0.02)
    assert (tiles == (200, 10, 10)).all(axis=2).mean() == pytest.approx(0.75, abs=0.02)


def test_strokes_run_along_the_edges():
    image = photo(30, 30) * 0
    image[:, 15:] = 255
    inked = (edge_strokes(image, hog.edge_strengths(image[None])[0]) == INK).all(axis=2)
    assert inked.any(axis=1).sum() > 150 and inked.any(axis=0).sum() < 5


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_can_be_drawn(shape):
    image = np.atleast_3d(noise(*shape))
    for picture in (color_tiles(image), edge_strokes(image, hog.edge_strengths(image[None])[0])):
        assert (max(picture.shape), picture.shape[2], picture.dtype) == (200, 3, np.uint8)
