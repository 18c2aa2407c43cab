import shutil
import subprocess
import sys

import numpy as np
import pytest

import knn_studio as ks
from tests.pictures import noise, photo, save, save_idx, save_tree


def contents(data, split):
    pairs = zip(split.names, split.labels, strict=True) if split else ()
    return {name: data.class_name(label) for name, label in pairs}


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ({"cat/1.png": "cat", "dog/deep/2.png": "dog"}, {}),
        ({"Train/dog/1.png": "dog"}, {"VAL/cat/2.png": "cat", "VAL/dog/3.png": "dog"}),
        ({"wrap/train/cat/1.png": "cat"}, {"wrap/test/2.png": "unlabeled"}),
        ({"train/cat/1.png": "cat", "val/cat/2.png": "cat"}, {"test/cat/3.png": "cat"}),
        ({"train/cat/1.png": "cat"}, {"val/cat/2.png": "cat", "test/3.png": "unlabeled"}),
        ({"bus/1.png": "bus", "train/2.png": "train"}, {}),
        ({"1.png": "unlabeled", "猫 é/2.png": "猫 é"}, {}),
        ({"test/cat/1.png": "cat"}, {}),
    ],
)
def test_folders_are_read_as_a_person_would(tmp_path, train, test):
    data = ks.open_dataset(save_tree(tmp_path, [*train, *test]))
    assert (contents(data, data.train), contents(data, data.test)) == (train, test)


def test_bad_files_are_listed_and_litter_is_not(pets):
    whole = save(pets / "cat/cut.jpg", noise(99, 99)).read_bytes()
    bad = {"cat/cut.jpg": whole[:2000], "cat/empty.png": b"", "dog/page.jpg": b"<html>"}
    for name, content in (bad | {"cat/._d.png": b"x", "Thumbs.db": b"x"}).items():
        (pets / name).write_bytes(content)
    data = ks.open_dataset(pets)
    assert [file.path for file in data.skipped] == list(bad)
    assert "truncated" in data.skipped[0].reason
    assert data.train.images.shape == (8, 10, 10, 3)


@pytest.mark.parametrize("sizes", [[(10, 10), (12, 9)], [(600, 800), (20, 20)], [(90, 90)]])
def test_a_copy_of_a_file_is_at_distance_0(tmp_path, sizes):
    files = [save(tmp_path / f"set/{i}.jpg", photo(*size, i)) for i, size in enumerate(sizes)]
    data = ks.open_dataset(tmp_path / "set")
    assert data.shape == (32, 32, 3)
    for file, vector in zip(files, data.train.vectors, strict=True):
        assert (data.vector(shutil.copy(file, tmp_path)) == vector).all()


def test_a_gray_dataset_has_one_plane_until_a_color_image_joins(tmp_path):
    save(tmp_path / "a.png", noise(5, 7, 1))
    assert ks.open_dataset(tmp_path).shape == (5, 7, 1)
    save(tmp_path / "b.png", noise(5, 7))
    assert (ks.open_dataset(tmp_path).train.images[0] == noise(5, 7, 1)[..., None]).all()


def test_cifar_batches(tmp_path):
    rows = noise(6, 3073, 1)
    rows[:, 0] = range(6)
    rows[:4].tofile(tmp_path / "data_batch_1.bin")
    rows[4:].tofile(tmp_path / "test_batch.bin")
    (tmp_path / "data_batch_2.bin").write_bytes(b"cut short")
    data = ks.open_dataset(tmp_path)
    assert (data.train.vectors == rows[:4, 1:]).all()
    assert np.shares_memory(data.train.vectors, data.train.images)
    assert [data.classes[label] for label in data.test.labels] == ["deer", "dog"]
    assert [file.path for file in data.skipped] == ["data_batch_2.bin"]


def test_idx_files(tmp_path):
    images = noise(5, 6, 4)
    save_idx(tmp_path / "train-images-idx3-ubyte.gz", images[:3])
    save_idx(tmp_path / "train-labels-idx1-ubyte", np.array([7, 2, 7]))
    save_idx(tmp_path / "t10k-images.idx3-ubyte", images[3:])
    data = ks.open_dataset(tmp_path)
    assert (data.items.images[..., 0] == images).all()
    assert (data.classes, data.items.labels.tolist()) == (["2", "7"], [1, 0, 1, -1, -1])
    save_idx(tmp_path / "train-labels-idx1-ubyte", np.array([7]))
    with pytest.raises(ks.InputError, match="1 labels for 3 images"):
        ks.open_dataset(tmp_path)


def test_no_data_is_a_clear_error(tmp_path):
    with pytest.raises(ks.InputError, match="No readable images"):
        ks.open_dataset(tmp_path)
    with pytest.raises(ks.InputError, match="Cannot open"):
        ks.open_dataset(tmp_path / "gone")


def test_the_sample_is_small_and_named():
    data = ks.open_dataset(ks.sample_path())
    assert (len(data.train), len(data.test), data.classes[9]) == (5000, 1000, "Ankle boot")
    assert sum(file.stat().st_size for file in data.path.iterdir()) < 4e6


def test_the_api_loads_no_qt():
    code = "import sys; from knn_studio import *; print('PySide6' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
