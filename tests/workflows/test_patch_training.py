import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

import knn_studio as ks
from knn_studio.model.patches import learning
from knn_studio.model.patches.recipe import Recipe, Window
from knn_studio.model.patches.summary import summarize
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset, Split
from knn_studio.workflows.patch_training import estimate_seconds, fit_patches, train_patches
from knn_studio.workflows.patches import default_recipe, scaled_picture
from tests.pictures import noise, photo, save


@pytest.fixture(autouse=True)
def _few_trees(monkeypatch):
    monkeypatch.setattr(learning, "TREES", 6)
    monkeypatch.setattr(learning, "ROUNDS", 4)


def dataset_of(images, labels, train_count=None):
    items = Split(np.array(images), np.array(labels), [str(n) for n in range(len(labels))])
    return Dataset(Path("made"), ["a", "b", "c"], items, train_count or len(labels))


def shades(count=30, shape=(10, 10, 3), train_count=None):
    images = [np.atleast_3d(noise(*shape, seed=n)) // 4 + n % 3 * 80 for n in range(count)]
    return dataset_of(images, np.arange(count) % 3, train_count)


@pytest.mark.parametrize("classifier", ["forest", "xgboost", "knn", GaussianNB()])
@pytest.mark.parametrize("channels", [1, 3])
def test_every_classifier_learns(classifier, channels):
    data = shades(shape=(10, 12, channels))
    model = train_patches(data, classifier=classifier)
    assert (model.scores.image, model.scores.knn, model.scores.images) == (1, 1, 6)
    assert model.predict(data.items.images).tolist() == data.items.labels.tolist()
    assert model.predict_proba([np.full((40, 30, 3), 190, np.uint8)]).shape == (1, 3)
    assert not hasattr(classifier, "classes_")


def test_validation_never_sees_windows_of_a_training_image():
    """The labels are arbitrary, so only a leak could get them right."""
    images = [np.full((8, 8, 1), 4 * n, np.uint8) for n in range(60)]
    model = train_patches(dataset_of(images, np.arange(60) % 3), (4, 4, 2, 2), "knn")
    assert model.rows == 48 * 9
    assert model.scores.window < 0.2 and model.scores.knn < 0.5


def test_the_scores_are_those_of_the_labeled_test_images():
    data = shades(30, train_count=21)
    data.items.labels[[0, 29]] = -1
    data.items.labels[[21, 22]] = 2
    model = train_patches(data, (4, 4, 3, 3), "knn")
    assert model.rows == 20 * 9
    assert vars(model.scores) == {"window": 0.75, "image": 0.75, "knn": 0.75, "images": 8}


def test_the_rows_keep_to_the_budget_and_come_evenly_from_the_images():
    images = [np.full((20, 20, 3), n, np.uint8) for n in range(30)]
    data = dataset_of(images, np.arange(30) % 3, 27)
    voter = train_patches(data, (16, 16, 1, 1), "knn", memory=768 * 100 + 5).voter
    brightness = voter.rows[:, 4]
    assert len(brightness) == 100 and set(np.bincount(brightness)) == {3, 4}
    assert np.array_equal(voter.labels, brightness % 3)


def test_a_forest_depends_on_its_seed_and_not_on_the_cores(monkeypatch):
    def splits(cores, seed):
        monkeypatch.setattr(learning, "worker_count", lambda: cores)
        return train_patches(shades(), seed=seed).voter.trees.splits

    assert np.array_equal(splits(1, 0), splits(4, 0))
    assert not np.array_equal(splits(1, 0), splits(1, 1))


def test_photos_keep_their_shape_and_a_copy_gives_the_same_picture(tmp_path):
    sizes = [(150, 300), (200, 140), (130, 130), (140, 1400)]
    for n, size in enumerate(sizes * 2):
        save(tmp_path / "ab"[n // 4] / f"{n}.jpg", photo(*size, seed=n) // 2 + n // 4 * 120)
    data = ks.open_dataset(tmp_path)
    assert default_recipe(data) == Recipe(Window(32, 32, 2, 2), scale=128)
    model = train_patches(data, (10, 10, 5, 5), "knn", scale=20)
    pictures = [scaled_picture(data, item, 20) for item in range(8)]
    assert [p.shape[:2] for p in pictures[:4]] == [(20, 40), (29, 20), (20, 20), (20, 80)]
    for source in (data.files[1], data.files[1].read_bytes(), str(data.files[1])):
        assert np.array_equal(model.picture(source), pictures[1])
    owners = {
        row.tobytes(): n // 4
        for n, p in enumerate(pictures)
        for row in summarize(model.recipe.window.matrix(p), (10, 10, 3))
    }
    assert [owners[row.tobytes()] for row in model.voter.rows] == model.voter.labels.tolist()


def test_small_images_of_mixed_sizes_are_not_enlarged(tmp_path):
    for n in range(4):
        save(tmp_path / "ab"[n % 2] / f"{n}.png", photo(16, 16 + n))
    assert default_recipe(ks.open_dataset(tmp_path)) == Recipe(Window(12, 12, 1, 1), scale=16)


def test_a_vote_in_steps_is_the_full_vote():
    model, picture = train_patches(shades(), classifier="knn"), photo(30, 40)
    stepped, full = finish(model.vote_in_steps(picture, None)), model.vote(picture, full=True)
    assert np.array_equal(stepped.labels, full.labels) and np.count_nonzero(full.counts) > 1


def test_training_reports_each_stage():
    data = shades()
    tasks = [step.task for step in fit_patches(data, default_recipe(data))]
    stages = ["Collecting windows", "Growing trees", "Validating", "Comparing with k-NN"]
    assert list(dict.fromkeys(tasks)) == stages
    recipe = default_recipe(data)
    assert estimate_seconds(data, replace(recipe, memory=9999)) < estimate_seconds(data, recipe)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: train_patches(shades(), (11, 4, 1, 1)), "smaller than the 11x4 window"),
        (lambda: train_patches(shades(), (4, 4)), "A window is"),
        (lambda: train_patches(shades(), memory=600), "too few"),
        (lambda: train_patches(shades(1)), "two classes"),
        (lambda: train_patches(shades(3)), "validate"),
        (lambda: train_patches(shades(), classifier=LinearRegression()), "not a classifier"),
        (lambda: train_patches(shades()).predict(noise(10, 10)), "list of images"),
        (lambda: train_patches(shades()).predict([np.zeros((9, 9, 3))]), "uint8"),
        (lambda: train_patches(shades()).vote(noise(10, 10, 1)), "uint8"),
    ],
)
def test_bad_input_is_explained(attempt, message):
    with pytest.raises(ks.InputError, match=message):
        attempt()


def test_importing_loads_no_heavy_library():
    code = "import sys, knn_studio.workflows.patches; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "xgboost", "skops", "numba", "scipy"} & set(loaded)
