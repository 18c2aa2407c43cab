import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from knn_studio import InputError, open_dataset
from knn_studio.model.steps import finish
from knn_studio.workflows.features import indexing
from knn_studio.workflows.features.base import Plan
from knn_studio.workflows.features.catalog import BUILT_IN, embed, find_features
from knn_studio.workflows.features.encoding import encode_batch
from knn_studio.workflows.query import Query, Space
from tests.networks import dinov2_tensors, resnet_tensors, save_encoder
from tests.pictures import noise, photo, save, save_idx, save_tree

NAMES = [f"{kind}/{kind}{number}.png" for kind in ("cat", "dog") for number in range(10)]


@pytest.fixture
def photos(tmp_path):
    return open_dataset(save_tree(tmp_path / "photos", NAMES, 70, 90))


@pytest.fixture
def encoder(tmp_path):
    return save_encoder(tmp_path / "tiny.onnx")


def save_weights(folder, tensors):
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture(params=["histogram", "hog", "onnx", resnet_tensors, dinov2_tensors])
def features(request, tmp_path, encoder):
    if callable(request.param):
        return save_weights(tmp_path / "weights", request.param())
    return encoder if request.param == "onnx" else request.param


def test_a_vector_depends_only_on_its_image(features, photos, tmp_path, monkeypatch):
    embedding = embed(photos, features)
    assert (embedding.vectors.dtype, embedding.computed) == (np.float32, 20)
    copy = shutil.copy(photos.files[13], tmp_path / "copy.png")
    found = Space(embedding, embedding.features.metric).classify(Query.of(photos, copy), 2)
    assert found.items[0] == 13 and found.distances[0] == 0 < found.distances[1]
    # Other bytes for the same pixels, so that the vector is really computed.
    assert np.array_equal(embedding.encode(copy.read_bytes() + b"\0"), embedding.vectors[13])
    assert np.array_equal(embedding.encode(photo(70, 90, 13)), embedding.vectors[13])
    monkeypatch.setenv("KNN_STUDIO_CACHE", str(tmp_path / "fresh"))
    dogs = embed(open_dataset(photos.path / "dog"), features)
    assert np.array_equal(dogs.vectors, embedding.vectors[10:])
    seen = embedding.features.sees(photo(70, 90), photos.items.images[0])
    assert (seen.dtype, seen.shape[2]) == (np.uint8, 3)


@pytest.mark.parametrize("size", [None, 5])
def test_packed_gray_images_are_embedded_at_their_own_size(size, encoder, tmp_path):
    images = np.array([noise(8, 8, 1, seed) for seed in range(3)])
    data = open_dataset(save_idx(tmp_path / "train-images-idx3-ubyte", images), size)
    embedding = embed(data, encoder)
    np.testing.assert_allclose(
        embedding.vectors[1, :64], (images[1].ravel() / 255 - 0.485) / 0.229, atol=1e-6
    )
    copy = save(tmp_path / "copy.png", images[1])
    assert np.array_equal(embedding.encode(copy), embedding.vectors[1])


def test_photos_are_embedded_from_their_files(photos, tmp_path):
    model = save_encoder(tmp_path / "m.onnx", (1, 70, 90, 3), "UINT8")
    assert np.array_equal(embed(photos, model).vectors[4], photo(70, 90, 4).ravel())


def test_only_new_content_is_computed(photos, encoder):
    features = find_features(encoder)
    assert features.plan(photos).images == 20 and features.plan(photos).seconds > 0
    before = embed(photos, encoder).vectors
    assert features.plan(photos) == Plan()
    photos.files[0].rename(photos.path / "dog/moved.png")
    for number in range(3):
        save(photos.path / f"cat/new{number}.png", photo(70, 90, 100 + number // 2))
    grown = open_dataset(photos.path, 16)
    assert features.plan(grown).images == 2
    after = embed(grown, encoder)
    assert after.computed == 2 and np.array_equal(after.vectors[-1], before[0])


@pytest.mark.parametrize("external", [False, True])
def test_a_changed_model_gets_vectors_of_its_own(external, photos, tmp_path):
    options = {"save_as_external_data": external, "location": "data", "size_threshold": 0}
    before = embed(photos, save_encoder(tmp_path / "m.onnx", **options)).vectors
    (tmp_path / "data").unlink(missing_ok=True)
    after = embed(photos, save_encoder(tmp_path / "m.onnx", gain=2, **options)).vectors
    assert np.array_equal(after, 2 * before)


def test_a_cancelled_run_resumes(photos, encoder):
    steps = find_features(encoder).embed(photos)
    stop = next(step for step in steps if step.done >= 8)
    steps.close()
    assert (stop.total, embed(photos, encoder).computed) == (20, 20 - stop.done)


def test_a_killed_run_resumes_and_the_catalog_is_light(photos, encoder):
    script = """
import os, sys
from knn_studio import open_dataset
from knn_studio.workflows.features.catalog import find_features
features = find_features(sys.argv[2])
assert not {"onnx", "onnxruntime", "numba", "huggingface_hub"} & set(sys.modules)
os._exit(next(s.done for s in features.embed(open_dataset(sys.argv[1])) if s.done >= 8))
"""
    killed = subprocess.run([sys.executable, "-c", script, photos.path, encoder], check=False)
    assert (killed.returncode, embed(photos, encoder).computed) == (8, 12)


def test_batches_can_be_pickled_and_arrive_in_any_order(photos, encoder):
    def elsewhere(batches):
        for batch in reversed(list(batches)):
            yield batch, encode_batch(pickle.loads(pickle.dumps(batch)))

    features = find_features(encoder)
    found = finish(indexing.index(features, finish(features.prepare()), photos, elsewhere, 7))
    assert np.array_equal(found.vectors[9], found.encode(photo(70, 90, 9)))


def test_a_file_that_changed_since_opening_is_not_cached(photos, encoder):
    save(photos.files[5], photo(70, 90, 99))
    with pytest.raises(InputError, match=r"cat5\.png has changed"):
        embed(photos, encoder)
    photos.files[5].unlink()
    with pytest.raises(InputError, match=r"Cannot read .*cat5\.png"):
        embed(photos, encoder)


def test_a_plan_counts_the_download_until_it_is_there(photos):
    resnet = BUILT_IN["resnet18"]
    assert replace(resnet.plan(photos), seconds=0) == Plan(46_807_446, 20)
    file = resnet.architecture.published.path
    file.parent.mkdir(parents=True)
    file.write_bytes(b"damaged")
    assert resnet.plan(photos).download == 0
    with pytest.raises(InputError, match="damaged"):
        embed(photos)


@pytest.mark.parametrize(
    ("shape", "kind", "notes", "length", "white"),
    [
        (("n", "c", "h", "w"), "FLOAT", {}, 3 * 224 * 224, (1 - 0.485) / 0.229),
        (("n", 3, "h", "w"), "FLOAT16", {"side": "5", "mean": "0", "std": "0.5"}, 75, 2),
        ((4, 1, 6, 5), "DOUBLE", {"mean": "0.5", "std": "0.5"}, 30, 1),
        ((None, 6, 5, 3), "UINT8", {}, 90, 255),
    ],
)
def test_an_encoder_gets_the_input_that_it_declares(pets, shape, kind, notes, length, white):
    model = save_encoder(pets.parent / "m.onnx", shape, kind, notes=notes)
    vector = embed(open_dataset(pets), model).encode(np.full((9, 9, 3), 255, np.uint8))
    assert (len(vector), vector[0]) == (length, pytest.approx(white))


def test_bad_models_are_named_with_the_cause(photos, tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    (tmp_path / "empty.onnx").touch()
    cut = save_weights(tmp_path / "cut", resnet_tensors())
    (cut / "model.safetensors").write_bytes((cut / "model.safetensors").read_bytes()[:-9])
    partial = {name: each for name, each in resnet_tensors().items() if name != "bn1.bias"}
    relative = dinov2_tensors() | {"embeddings.register_tokens": np.ones(2)}
    for name, cause in {
        "sift": "Choose from pixels, histogram, hog, resnet18, dinov2",
        tmp_path / "absent.onnx": "There is no file",
        tmp_path / "text.onnx": "text.onnx is damaged",
        tmp_path / "empty.onnx": "Cannot use .*empty.onnx",
        save_encoder(tmp_path / "words.onnx", ("n", 9), "INT64"): "a batch of images",
        save_encoder(tmp_path / "nan.onnx", gain=np.nan): "NaN",
        photos.path: "holds no model.safetensors",
        cut: "damaged",
        save_weights(tmp_path / "other", {"w": np.ones(2)}): "neither ResNet-18 nor DINOv2",
        save_weights(tmp_path / "relative", relative): "neither",
        save_weights(tmp_path / "partial", partial): "lacks 'bn1.bias'",
    }.items():
        with pytest.raises(InputError, match=cause):
            embed(photos, name)


def test_embeddings_in_dataset_order_take_no_outside_query(photos, tmp_path, black):
    vectors = np.arange(60.0).reshape(20, 3)
    np.save(tmp_path / "e.npy", vectors)
    embedding = embed(photos, tmp_path / "e.npy")
    assert embedding.vectors.dtype == np.float32 and np.array_equal(embedding.vectors, vectors)
    with pytest.raises(InputError, match="not the model that made them"):
        embedding.encode(black)


@pytest.mark.parametrize(
    "spell",
    [str, str.encode, lambda name: name[4:], lambda name: f"C:/photos/{name}".replace("/", "\\")],
)
def test_embeddings_are_matched_by_name(spell, photos, tmp_path):
    vectors = np.arange(60).reshape(20, 3)
    np.savez(tmp_path / "e.npz", x=vectors[::-1], paths=[spell(name) for name in NAMES[::-1]])
    assert np.array_equal(embed(photos, tmp_path / "e.npz").vectors, vectors)


@pytest.mark.parametrize(
    ("vectors", "names", "cause"),
    [
        (np.ones((19, 3)), None, "19 vectors, but photos has 20 images"),
        (np.ones(20), None, "a row of numbers for each image"),
        (np.full((20, 3), 1e300), None, "cat/cat0.png holds NaN or infinity"),
        (np.ones((20, 3), object), None, "more than numbers and text"),
        (np.ones((20, 3)), np.array(NAMES, object), "more than numbers and text"),
        (np.ones((20, 3)), NAMES[1:], "19 names for 20 vectors"),
        (np.ones((19, 3)), NAMES[1:], "no vector for 1 of the 20 images, such as cat/cat0.png"),
        (np.ones((20, 3)), ["cow/cat0.png", *NAMES[1:]], "'cow/cat0.png', which is no image"),
        (np.ones((20, 3)), [NAMES[1], *NAMES[1:]], "two vectors for cat/cat1.png"),
    ],
)
def test_embeddings_that_do_not_fit(vectors, names, cause, photos, tmp_path):
    if names is None:
        np.save(file := tmp_path / "e.npy", vectors)
    else:
        np.savez(file := tmp_path / "e.npz", vectors=vectors, names=names)
    with pytest.raises(InputError, match=cause):
        embed(photos, file)
