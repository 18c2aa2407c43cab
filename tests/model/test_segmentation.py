import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from knn_studio.model.errors import InputError
from knn_studio.model.segmentation import histogram
from knn_studio.model.segmentation import points as points_module
from knn_studio.model.segmentation.pixels import Pixels, segment
from knn_studio.model.segmentation.recipe import Recipe
from knn_studio.model.segmentation.slots import steady_slots
from knn_studio.model.segmentation.spaces import embed, to_srgb
from knn_studio.model.steps import finish
from tests.pictures import noise, photo

RECIPES = [Recipe(1), Recipe(3), Recipe(64), Recipe(9, 1, "lab"), Recipe(12, position=0.5)]


def holed(height, width):
    alpha = np.where(noise(height, width, 1) < 40, 0, 255).astype(np.uint8)
    return np.dstack([photo(height, width), alpha])


def plain_points(image, recipe):
    height, width = image.shape[:2]
    points = embed(image.reshape(height * width, -1), recipe.space).T.reshape(height, width, 3)
    if not recipe.position:
        return points
    scale = recipe.position * points_module.REACH[recipe.space] / max(height, width)
    return np.dstack([points, *np.indices((height, width)) * scale])


def plain_squares(points, centers):
    return np.stack([((points - center) ** 2).sum(-1) for center in centers], -1)


def test_one_black_pixel_stands_alone():
    found = segment(np.uint8([[0, 255], [255, 255]]), 2)
    assert found.labels.tolist() == [[1, 0], [0, 0]]
    assert found.centers.tolist() == [[255] * 3, [0] * 3]
    assert (found.inertia, found.within, found.background) == (0, 0, 0)
    assert found.between == pytest.approx(255 * 3**0.5)


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
@pytest.mark.parametrize("image", [photo(170, 201), holed(150, 130), noise(9, 31)], ids=len)
def test_labels_and_figures_match_a_plain_scan(image, recipe):
    pixels = Pixels(image)
    found = finish(pixels.cluster(recipe))
    opaque = image[..., 3:].all(-1)
    points = plain_points(image, recipe)
    squares = plain_squares(points, found.centers)
    labels = np.where(opaque, squares.argmin(-1), -1)
    np.testing.assert_array_equal(pixels.label(recipe, found.centers), labels)
    assert found.inertia == pytest.approx(squares.min(-1)[opaque].sum())
    assert found.within == pytest.approx(np.sqrt(squares.min(-1)[opaque]).mean())
    gaps = [np.linalg.norm(a - b) for a, b in combinations(found.centers, 2)]
    assert found.between == pytest.approx(np.mean(gaps or 0))
    np.testing.assert_allclose(found.shares, np.bincount(labels[opaque]) / opaque.sum())
    assert len(found.shares) == recipe.k
    assert (np.diff(found.shares) <= 0).all()
    means = [points[labels == cluster].mean(0) for cluster in range(recipe.k)]
    np.testing.assert_allclose(found.centers, means, atol=2 if recipe.position else 1)

    for window in (np.s_[3:90:4, 5::3], np.s_[::-2, 2:3], np.s_[4:4, :], np.s_[:, 4:4]):
        np.testing.assert_array_equal(pixels.label(recipe, found.centers, *window), labels[window])
    places = pixels.sample(100)
    np.testing.assert_array_equal(
        pixels.label_points(recipe, found.centers, *places), labels[places]
    )


@pytest.mark.parametrize("image", [photo(301, 333), holed(301, 333), noise(301, 333) // 128])
def test_the_table_for_big_pictures_changes_nothing(image, monkeypatch):
    image = image.repeat(3, axis=0)
    expected = segment(image, 7)
    for module in (histogram, points_module):
        monkeypatch.setattr(module, "TABLE_FROM", 1)
    found = segment(image, 7)
    np.testing.assert_array_equal(found.labels, expected.labels)
    assert found.inertia == expected.inertia


@pytest.mark.parametrize("space", ["rgb", "lab"])
def test_fewer_colors_than_k_give_one_cluster_each(space):
    image = np.zeros((300, 300, 3), np.uint8)
    image[7, 7], image[100:110] = (0, 0, 1), (200, 30, 90)
    found = segment(image, 10, space=space)
    np.testing.assert_allclose(found.colors, [(0, 0, 0), (200, 30, 90), (0, 0, 1)], atol=0.01)
    assert found.inertia == pytest.approx(0, abs=1e-9)


def test_no_cluster_is_empty_where_ties_abound():
    for seed in range(150):
        image = noise(5, 6, seed=seed) // 64
        found = segment(image, 2 + seed % 20, seed)
        counts = np.bincount(found.labels.ravel(), minlength=len(found.centers))
        assert counts.all()
        np.testing.assert_allclose(found.shares * 30, counts)


def test_history_is_lloyds_iterations_from_the_chosen_pixels():
    image, starts = photo(40, 50), ((0, 0), (0, 3), (2, 1))
    found = finish(Pixels(image).cluster(Recipe(3, starts=starts)))
    assert set(map(tuple, found.history[0])) == {tuple(image[start]) for start in starts}
    assert len(found.history) > 3
    for before, after in zip(found.history, found.history[1:], strict=False):
        labels = plain_squares(image, before).argmin(-1)
        np.testing.assert_allclose(after, [image[labels == j].mean(0) for j in range(3)])
    np.testing.assert_array_equal(found.history[-1], found.centers)


def test_twin_and_transparent_starts_are_passed_over():
    image = holed(30, 30)
    image[0, :2] = (1, 2, 3, 255), (250, 1, 250, 0)
    start = finish(Pixels(image).cluster(Recipe(3, starts=((0, 0), (0, 0), (0, 1))))).history[0]
    assert start.tolist().count([1, 2, 3]) == 1
    assert [250, 1, 250] not in start.tolist()


def test_a_big_picture_gives_an_early_answer():
    early = []
    final = finish(Pixels(photo(400, 400)).cluster(Recipe(4)), lambda p: early.append(p.partial))
    assert next(filter(None, early)).inertia == pytest.approx(final.inertia, rel=0.05)


def test_the_seed_decides_the_run():
    first, again, other = (segment(noise(40, 40), 20, seed).inertia for seed in (1, 1, 2))
    assert first == again != other


def test_the_background_holds_the_border_however_small():
    assert segment(np.pad(np.full((20, 20), 200, np.uint8), 1), 2).background == 1


def test_the_curve_suggests_the_number_of_blobs():
    corners = np.uint8([[0, 0, 0], [200, 0, 0], [0, 200, 0], [0, 0, 200]])
    image = corners[noise(90, 90, 1, seed=1) % 4] + noise(90, 90) // 8
    curve = finish(Pixels(image).curve(Recipe(2), range(1, 13)))
    assert curve.suggested == 4
    assert curve.inertia[3] == pytest.approx(segment(image, 4).inertia, rel=0.01)
    flat = finish(Pixels(corners[None, :3]).curve(Recipe(2), range(1, 13)))
    assert (flat.ks.tolist(), flat.suggested) == ([1, 2, 3], 3)


def test_a_sample_holds_different_opaque_pixels():
    image = holed(20, 30)
    for count in (0, 50, 10_000):
        rows, columns = Pixels(image).sample(count)
        assert image[rows, columns, 3].all()
        assert len(set(rows * 30 + columns)) == min(count, np.count_nonzero(image[..., 3]))


def test_lab_matches_published_values_and_converts_back():
    lab = embed(np.uint8([[255, 255, 255], [255, 0, 0], [0, 0, 255]]), "lab").T
    expected = [(100, 0, 0), (53.24, 80.09, 67.20), (32.30, 79.19, -107.86)]
    np.testing.assert_allclose(lab, expected, atol=0.02)
    colors = noise(1, 5000)[0]
    np.testing.assert_allclose(to_srgb(embed(colors, "lab").T, "lab"), colors, atol=0.01)


def test_slots_follow_the_most_alike_color():
    red, green, blue = np.eye(3) * 255
    assert steady_slots([], [], [red, green]).tolist() == [0, 1]
    assert steady_slots([red, green], [2, 0], [blue, green * 0.9, red]).tolist() == [1, 0, 2]
    assert steady_slots([red, green, blue], [0, 1, 2], [blue]).tolist() == [2]


@pytest.mark.parametrize(
    "bad",
    [
        lambda: Recipe(0),
        lambda: Recipe(65),
        lambda: Recipe(2.5),
        lambda: Recipe(2, seed=-1),
        lambda: Recipe(2, space="hsv"),
        lambda: Recipe(2, position=float("nan")),
        lambda: Pixels(np.zeros((2, 2, 3))),
        lambda: Pixels(noise(2, 2, 2)),
        lambda: Pixels(noise(0, 2)),
        lambda: Pixels(noise(2, 2, 4) * 0),
        lambda: Pixels(noise(2, 2)).label(Recipe(2, position=1), np.zeros((2, 3))),
        lambda: finish(Pixels(noise(2, 2)).cluster(Recipe(2, starts=((0, 2),)))),
    ],
)
def test_bad_input_is_refused(bad):
    with pytest.raises(InputError):
        bad()


def test_the_command_starts_without_heavy_libraries():
    code = "import sys, knn_studio.cli.segment; assert not {'numba', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
