import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import knn_studio as ks
from knn_studio.storage.opening import is_dataset, load_dataset
from tests.pictures import contents, noise, photo, save, save_tree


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
        ({"valid/1.png": "valid", "invalid/2.png": "invalid"}, {}),
        ({"test tube/1.png": "test tube", "train station/2.png": "train station"}, {}),
        ({"train/cat/1.png": "cat", "unlabeled/2.png": "unlabeled"}, {}),
        ({"train/cat/1.png": "cat", "extra/cat/2.png": "cat", "extra/3.png": "unlabeled"}, {}),
        ({"train/cat/1.png": "cat", "train/dog/2.png": "dog", "new/3.png": "unlabeled"}, {}),
        ({"cat/1.png": "cat", "dog/2.png": "dog", "Unlabelled/3.png": "unlabeled"}, {}),
        ({"cat/1.png": "cat", "dog/2.png": "dog"}, {"test/3.png": "unlabeled"}),
        ({"cat/train/1.png": "cat", "dog/train/2.png": "dog"}, {"cat/test/3.png": "cat"}),
        ({"seg_train/seg_train/a/1.png": "a"}, {"seg_test/seg_test/a/2.png": "a"}),
        ({"training_set/cat/1.png": "cat"}, {"test1/images/2.png": "unlabeled"}),
        ({"train/train/1.png": "train", "train/bus/2.png": "bus"}, {"Valid/bus/3.png": "bus"}),
        ({"cover.png": "unlabeled", "all/cat/1.png": "cat", "all/dog/2.png": "dog"}, {}),
        ({"images/1.png": "unlabeled"}, {}),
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


def test_an_unreadable_file_is_listed_and_tried_again(pets, monkeypatch):
    def guarded(path, *rest, **options):
        if path.endswith("d.png"):
            raise PermissionError(13, "Permission denied")
        return open(path, *rest, **options)  # noqa: PTH123

    with monkeypatch.context() as patch:
        patch.setattr("knn_studio.storage.decoder.open", guarded, raising=False)
        (file,) = ks.open_dataset(pets).skipped
    assert (file.path, file.reason) == ("cat/d.png", "Permission denied")
    assert len(ks.open_dataset(pets).items) == 8


def test_labels_match_by_name_across_splits(tmp_path):
    names = ["train/a/1.png", "train/\u00e9/2.png", "test/b/3.png", "test/e\u0301/4.png"]
    data = ks.open_dataset(save_tree(tmp_path, names))
    assert (data.classes, data.items.labels.tolist()) == (["a", "b", "\u00e9"], [0, 2, 1, 2])


def test_litter_is_neither_a_class_nor_an_error(pets):
    for name in ("__MACOSX/cat/d.png", ".ipynb_checkpoints/d.png", "cat/.ipynb_checkpoints/d.png"):
        save(pets / name, noise(10, 10))
    for name in (".DS_Store", "cat/notes.txt", "README"):
        (pets / name).write_text("BMW and other cars")
    data = ks.open_dataset(pets)
    assert (data.classes, len(data.items), data.skipped) == (["cat", "dog", "panda"], 8, [])


def test_images_are_read_by_content_whatever_their_names(tmp_path):
    names = ["a", "b.JPG", "c.jfif", "d.download", "🐈 é 猫.jpg"]
    for name in names:
        save(tmp_path / name, noise(6, 6), format="PNG")
    (tmp_path / "drawing.svg").write_text("<svg/>")
    data = ks.open_dataset(tmp_path)
    assert (list(data.items.names), data.skipped[0].path) == (names, "drawing.svg")
    assert (data.items.images == noise(6, 6)).all()
    assert data.find(tmp_path / names[-1]) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="links and pipes need privileges")
def test_links_are_followed_and_oddities_listed(pets, tmp_path):
    (pets / "owl").symlink_to(save_tree(tmp_path / "elsewhere", ["1.png"]))
    (pets / "cat/loop").symlink_to(pets)
    (pets / "cat/up").symlink_to(tmp_path)
    (pets / "cat/gone.png").symlink_to(tmp_path / "nothing")
    os.mkfifo(pets / "dog/pipe.png")
    data = ks.open_dataset(pets)
    assert (len(data.items), data.classes) == (9, ["cat", "dog", "owl", "panda"])
    assert [file.path for file in data.skipped] == ["cat/gone.png", "dog/pipe.png"]


@pytest.mark.parametrize("size", [None, 8, 128])
def test_odd_shapes_are_read_like_any_other(tmp_path, size):
    images = [noise(1, 1), noise(10, 10_000), noise(9, 9, 1), noise(9, 9, 1) > 99, photo(900, 1200)]
    files = [save(tmp_path / f"{i}.{'png' if i < 4 else 'jpg'}", x) for i, x in enumerate(images)]
    data = ks.open_dataset(tmp_path, size)
    assert data.shape == (size or 32, size or 32, 3)
    assert (data.items.vectors == [data.vector(file) for file in files]).all()
    assert (data.items.vectors == [data.vector(file.read_bytes()) for file in files]).all()
    assert data.preview(4, 400).shape == (300, 400, 3)
    assert data.items.vectors.flags.c_contiguous
    assert np.shares_memory(data.items.vectors, data.items.images)


@pytest.mark.parametrize("size", [0, -1, 257, 2.5])
def test_a_bad_size_is_refused(pets, size):
    with pytest.raises(ks.InputError, match="working size"):
        ks.open_dataset(pets, size)


def test_keys_follow_content_and_not_place_or_size(pets, tmp_path):
    keys = ks.open_dataset(pets).keys
    assert (keys.dtype, len(set(keys))) == (np.uint64, 8)
    assert (ks.open_dataset(pets.rename(tmp_path / "moved"), 16).keys == keys).all()


def test_the_first_images_are_shown_while_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("knn_studio.storage.decoding.BATCH", 2)
    save_tree(tmp_path, [f"{i}.png" for i in range(6)])
    early = next(step for step in load_dataset(tmp_path) if step.partial is not None)
    assert 0 < len(early.partial) < early.total
    assert (early.partial == ks.open_dataset(tmp_path).items.images[: len(early.partial)]).all()


def test_dataset_files_are_told_from_images(tmp_path):
    names = ["a.ZIP", "a.tar.gz", "a.csv", "a.npz", "test_batch", "t10k-images-idx3-ubyte.gz"]
    assert all(is_dataset(tmp_path / name) for name in [*names, ""])
    assert not any(is_dataset(tmp_path / name) for name in ("a.jpg", "a", "train"))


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
