import json
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import knn_studio as ks
from knn_studio.model.cnn import learner
from knn_studio.model.cnn.examples import mirror_is_alike, varied
from knn_studio.model.cnn.recipe import Recipe
from knn_studio.model.errors import InputError
from knn_studio.model.sampling import hold_out
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset, Split
from knn_studio.workflows import cnn
from knn_studio.workflows.cnn import Training, estimate_seconds, load_cnn, train_cnn
from knn_studio.workflows.features.catalog import find_features
from knn_studio.workflows.features.trained import TrainedFeatures
from tests.pictures import noise, photo, save

SMALL = Recipe((8, 8), (16,), 6)
VERSION_1 = Path(__file__).with_name("cnn-version-1.safetensors")


def bars(count, side=16, channels=3, seed=0):
    """Noise with a short bright bar somewhere: level in class 0, and upright in class 1."""
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 90, (count, side, side, channels), np.uint8)
    labels, corners = np.arange(count) % 2, rng.integers(0, side - 4, (count, 2))
    for image, label, (top, left) in zip(images, labels, corners, strict=True):
        image[top : top + 1 + 4 * label, left : left + 5 - 4 * label] = 255
    return images, labels


def dataset(images, labels, train_count):
    items = Split(images, labels, [str(n) for n in range(len(labels))])
    return Dataset(Path("bars"), ["level", "upright"], items, train_count)


def weights(model):
    return np.concatenate([array.ravel() for own in model.tensors for array in own.values()])


@pytest.fixture(scope="module")
def data():
    return dataset(*bars(260), 200)


@pytest.fixture(scope="module")
def model(data):
    return finish(Training(data, SMALL).complete())


def test_it_learns_and_reports_true_figures(data, model):
    assert model.validation_accuracy > 0.9
    assert model.test_accuracy == (model.predict(data.test.images) == data.test.labels).mean() > 0.9
    held = model.unseen(data)
    assert np.bincount(data.train.labels[held]).tolist() == [15, 15]
    right = model.predict(data.train.images[held]) == data.train.labels[held]
    assert model.validation_accuracy == right.mean()


@pytest.mark.parametrize(("side", "channels", "dense"), [(8, 1, (128,)), (45, 3, ())])
def test_the_default_blocks_suit_other_images(side, channels, dense):
    found = train_cnn(dataset(*bars(80, side, channels), 80), epochs=10, dense=dense)
    assert found.validation_accuracy > 0.8
    assert found.test_accuracy is None


def test_pauses_stops_and_cores_do_not_change_the_result(data, model, monkeypatch):
    monkeypatch.setattr(cnn, "_REPORT_SECONDS", -1)
    monkeypatch.setattr("knn_studio.model.parallel.worker_count", lambda: 1)
    training, early = Training(data, SMALL), []
    for _ in range(3):
        steps = training.run()
        snapshot = list(islice(steps, 8))[-1].partial
        steps.close()
        early.append(finish(training.finish()))
    kept, filters = weights(early[0]), snapshot.filters.copy()
    last = list(training.run())[-1]
    assert np.array_equal(weights(finish(training.finish())), weights(model))
    assert np.array_equal(weights(early[0]), kept) and not np.array_equal(kept, weights(early[1]))
    assert np.array_equal(snapshot.filters, filters) and filters.shape == (8, 3, 3, 3)
    (positions, losses), (checks, accuracies) = last.partial.losses, last.partial.validation
    assert last.done == last.total == len(losses) and losses[-5:].mean() < losses[0] / 2
    assert positions[-1] == checks[-1] == pytest.approx(6)
    assert accuracies[-1] == model.validation_accuracy


def test_only_labeled_training_images_and_the_seed_shape_the_network(data, model):
    images, labels = bars(30, seed=1)
    labels[:10] = -1
    images, labels = np.vstack([data.train.images, images]), np.hstack([data.train.labels, labels])
    other = finish(Training(dataset(images, labels, 210), SMALL).complete())
    assert np.array_equal(weights(other), weights(model))
    other = finish(Training(data, replace(SMALL, seed=1)).complete())
    assert not np.array_equal(weights(other), weights(model))


def test_divergence_stops_the_run(data, monkeypatch):
    monkeypatch.setattr(learner, "OUTPUT_RATE", 1e38)
    with pytest.raises(InputError, match="diverged"):
        finish(Training(data, SMALL).run())


def test_copies_of_held_out_images_are_not_trained_on():
    labels, keys = np.array([0] * 40 + [1] * 2 + [2, -1]), np.r_[0:20, 0:20, 20:24]
    trained, held = hold_out(labels, keys, 0.15, 2000, 0)
    assert np.bincount(labels[held]).tolist() == [3, 1]
    assert np.bincount(labels[trained]).tolist() == [34, 1, 1]
    assert not set(keys[trained]) & set(keys[held])


def test_mirroring_is_ruled_out_by_one_class_that_faces_a_side():
    images, labels = bars(400)
    assert mirror_is_alike(images, labels, np.arange(400))
    labels[:40], images[:40, :, :3] = 2, 200
    assert not mirror_is_alike(images, labels, np.arange(400))


def test_varied_images_are_mirrored_and_moved():
    images = np.zeros((200, 9, 9, 1), np.uint8)
    images[:, 4, 2] = 1
    found = varied(images, np.arange(200) < 100, 1, np.random.default_rng(0))
    _, rows, columns, _ = found.nonzero()
    assert (set(rows), set(columns[:100]), set(columns[100:])) == ({3, 4, 5}, {5, 6, 7}, {1, 2, 3})


def test_saliency_points_at_the_bar(data, model):
    images = data.test.images
    heats = np.array(list(map(model.network.saliency, images, data.test.labels)))
    assert heats.min() >= 0 and (heats.max((1, 2)) == 1).all()
    assert heats[images[..., 0] == 255].mean() > 4 * heats.mean()
    assert not np.allclose(heats[0], model.network.saliency(images[0], 1), atol=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"widths": ()}, "number of blocks"),
        ({"widths": (8, 0)}, "width"),
        ({"widths": (2.5,)}, "width"),
        ({"widths": (4,) * 5}, "16x16 images allow 4, not 5"),
        ({"dense": (10**9,)}, "dense width"),
        ({"epochs": 0}, "epochs"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_recipes(data, options, message):
    with pytest.raises(InputError, match=message):
        train_cnn(data, **options)


def test_bad_datasets():
    images, labels = bars(6)
    with pytest.raises(InputError, match="two classes"):
        train_cnn(dataset(images, labels - 1, 6))
    with pytest.raises(InputError, match="two different images"):
        train_cnn(dataset(images, labels, 2))
    with pytest.raises(InputError, match="too large"):
        train_cnn(dataset(*bars(4, 256), 4), widths=(512,))


def test_more_work_is_estimated_to_take_longer(data):
    recipes = [SMALL, replace(SMALL, epochs=60), Recipe(epochs=60)]
    assert (np.diff([estimate_seconds(data, recipe) for recipe in recipes]) > 0).all()


def test_files_and_arrays_are_predicted_alike(model, tmp_path):
    file = save(tmp_path / "a.png", photo(40, 50))
    found = model.predict_proba([file, str(file), file.read_bytes(), photo(40, 50), noise(9, 9, 1)])
    np.testing.assert_allclose(found[:4], found[[0] * 4], atol=1e-6)
    np.testing.assert_allclose(found.sum(1), 1, atol=1e-6)
    for bad in ([], file, photo(16, 16), [photo(16, 16) / 255], [tmp_path / "none.png"]):
        with pytest.raises(InputError):
            model.predict(bad)


def test_a_saved_network_comes_back_the_same(data, model, tmp_path):
    replace(model, classes=["\udcff ü", '"\n']).save(tmp_path / "net")
    back = load_cnn(tmp_path / "net")
    assert back.classes == ["\udcff ü", '"\n']
    for name in ("shape", "recipe", "mirror", "validation_accuracy", "test_accuracy", "seconds"):
        assert getattr(back, name) == getattr(model, name)
    assert np.array_equal(
        back.predict_proba(data.test.images), model.predict_proba(data.test.images)
    )
    assert np.array_equal(back.unseen(data), model.unseen(data))


def test_version_1_files_keep_opening():
    old = load_cnn(VERSION_1)
    assert (old.classes, old.shape, old.recipe.widths) == (
        ["level", "upright"],
        (20, 20, 1),
        (4, 4),
    )
    images = np.full((2, 20, 20), 40, np.uint8)
    images[0, 6, 3:8] = images[1, 9:14, 12] = 255
    np.testing.assert_allclose(old.predict_proba(images)[:, 0], [0.88559, 0.09516], atol=1e-4)


def described(**changes):
    design = {"shape": [20, 20, 1], "mirror": True, "widths": [4, 4], "dense": [4]}
    return {"architecture": json.dumps(design | changes)}


@pytest.mark.parametrize(
    ("metadata", "arrays", "message"),
    [
        ({"format": "pt"}, {}, "not a network that kNN Studio trained"),
        ({"version": "2"}, {}, "version '2'. Update"),
        ({"classes": '["upright", "level"]'}, {}, "checksum"),
        ({"classes": '["a", 1]'}, {}, "unreadable"),
        ({"classes": "[" * 100_000}, {}, "unreadable"),
        ({"training": "[]"}, {}, "unreadable"),
        (described(shape=[10**9, 20, 1]), {}, "side"),
        (described(widths=[4] * 1000), {}, "blocks"),
        (described(dense=[2048]), {}, "does not fit"),
        (described(dense=[4, 2]), {}, "damaged"),
        ({}, {"0.weight": np.zeros((4, 3, 3, 1), "f")}, "checksum"),
        ({}, {"0.weight": np.zeros((4, 3, 3, 1), "d")}, "does not fit"),
        ({}, {"2.mean": np.full(4, np.nan, "f")}, "impossible"),
        ({}, {"2.variance": np.full(4, -1, "f")}, "impossible"),
        ({}, {"2.shift": np.full(4, 1e38, "f")}, "impossible"),
    ],
)
def test_altered_files_are_refused(tmp_path, metadata, arrays, message):
    with safe_open(VERSION_1, "numpy") as file:
        save_file(load_file(VERSION_1) | arrays, tmp_path / "net", file.metadata() | metadata)
    with pytest.raises(InputError, match=message):
        load_cnn(tmp_path / "net")


def test_other_files_are_refused(tmp_path):
    whole = VERSION_1.read_bytes()
    for number, content in enumerate([b"", b"\xff" * 99, whole[:100], whole[:-1], whole + b"x"]):
        (tmp_path / str(number)).write_bytes(content)
    for path in [*tmp_path.iterdir(), tmp_path, tmp_path / "none", tmp_path / ("x" * 999)]:
        with pytest.raises(InputError):
            load_cnn(path)


def test_features_are_the_last_hidden_layer(data, model, tmp_path):
    model.save(tmp_path / "net.safetensors")
    found = finish(find_features(tmp_path / "net.safetensors").embed(data))
    expected = model.network.activations(data.items.images[230])[-2]
    np.testing.assert_allclose(found.vectors[230], expected, atol=1e-5)
    assert (found.vectors.shape, found.unseen.shape, found.unseen.sum()) == ((260, 16), (200,), 30)
    assert ks.evaluate(data, features=str(tmp_path / "net.safetensors")).accuracy > 0.9


@pytest.mark.parametrize("size", [None, 8, 16, 40])
def test_a_copy_gets_the_same_features_at_any_working_size(model, tmp_path, size):
    files = [save(tmp_path / "set" / "a" / f"{n}.jpg", photo(24, 30, n)) for n in range(11)]
    found = finish(TrainedFeatures(model, "", "").embed(ks.open_dataset(tmp_path / "set", size)))
    assert found.unseen is None
    for file in files:
        assert np.array_equal(found.encode(file), found.vectors[found.dataset.find(file)])


def test_numba_loads_only_on_first_use():
    code = "import sys, knn_studio.workflows.features.trained; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
