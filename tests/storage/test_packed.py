import gzip
import os
import pickle
import shutil
import struct
import zipfile

import numpy as np
import pytest

import knn_studio as ks
from tests.pictures import noise, save, save_idx

ROWS = noise(6, 3072, 1)
LABELS = [3, 0, 9, 3, 1, 0]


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


def python_2_pickle(table):
    """What cPickle wrote for the official batches: byte strings, and NumPy's old module names."""

    def dump(value):
        if isinstance(value, str | bytes):
            text = value.encode() if isinstance(value, str) else value
            return b"T" + struct.pack("<I", len(text)) + text
        if isinstance(value, int):
            return b"J" + struct.pack("<i", value)
        if isinstance(value, list):
            return b"](" + b"".join(map(dump, value)) + b"e"
        start = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85U\1b\x87R(K\1"
        dtype = b"cnumpy\ndtype\nU\2u1K\0K\1\x87R(K\3U\1|NNN" + dump(-1) * 2 + b"K\0tb"
        shape = b"".join(map(dump, value.shape)) + b"\x86"
        return start + shape + dtype + b"\x89" + dump(value.tobytes()) + b"tb"

    return b"\x80\2}(" + b"".join(dump(key) + dump(table[key]) for key in table) + b"u."


def save_cifar(folder, classes, form):
    folder.mkdir(parents=True)
    names, fine = [f"c{n}" for n in range(classes)], "fine_" if classes == 100 else ""
    dump = python_2_pickle if form == "python 2" else lambda table: pickle.dumps(table, form)
    stems = ("train", "test") if fine else ("data_batch_1", "test_batch")
    for stem, part in zip(stems, (slice(4), slice(4, 6)), strict=True):
        if form == "binary":
            coarse = [[19] * len(ROWS[part])] if fine else []
            records = np.column_stack([*coarse, LABELS[part], ROWS[part]])
            records.astype(np.uint8).tofile(folder / f"{stem}.bin")
        else:
            (folder / stem).write_bytes(dump({"data": ROWS[part], f"{fine}labels": LABELS[part]}))
    if form == "binary":
        file = folder / ("fine_label_names.txt" if fine else "batches.meta.txt")
        file.write_text("\n".join(names))
    else:
        file = folder / ("meta" if fine else "batches.meta")
        file.write_bytes(dump({f"{fine}label_names": names}))
    return folder / (stems[0] + ".bin" * (form == "binary"))


@pytest.mark.parametrize("form", ["binary", "python 2", 2, 4, 5])
@pytest.mark.parametrize("classes", [10, 100])
def test_every_form_of_cifar_gives_the_same_arrays(tmp_path, classes, form):
    batch = save_cifar(tmp_path / "outer/inner/batches", classes, form)
    save(tmp_path / "outer/cover.png", noise(4, 4))
    archive = shutil.make_archive(tmp_path / "all", "gztar", tmp_path / "outer")
    for path, count in ((batch.parent, 6), (tmp_path / "outer", 6), (archive, 6), (batch, 4)):
        data = ks.open_dataset(path)
        assert np.array_equal(data.items.vectors, ROWS[:count])
        assert (data.items.labels.tolist(), len(data.train)) == (LABELS[:count], 4)
        assert data.classes == [f"c{n}" for n in range(classes)]


class Trap:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_that_names_code_is_refused_unrun(tmp_path, protocol):
    batch = {"data": ROWS, "labels": LABELS, "extra": Trap(tmp_path / "ran")}
    (tmp_path / "test_batch").write_bytes(pickle.dumps(batch, protocol))
    with pytest.raises(ks.InputError, match=r"mkdir.*refused"):
        ks.open_dataset(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content",
    [
        pickle.dumps({"data": ROWS.astype(object), "labels": LABELS}),
        pickle.dumps({"data": ROWS, "labels": LABELS[1:]}),
        pickle.dumps({"data": ROWS, "labels": LABELS})[:999],
        pickle.dumps([1]),
        b"\x80\2}r\xff\xff\xff\x7f.",
    ],
    ids=["objects", "labels", "cut", "list", "index"],
)
def test_other_pickles_are_refused(tmp_path, content):
    (tmp_path / "test_batch").write_bytes(content)
    with pytest.raises(ks.InputError, match="pickle"):
        ks.open_dataset(tmp_path)


def test_a_size_applies_to_packed_images_and_previews_stay_whole(tmp_path):
    folder = save_cifar(tmp_path / "cifar", 10, "binary").parent
    whole, small = ks.open_dataset(folder), ks.open_dataset(folder, 8)
    assert (small.shape, list(small.test.names)) == ((8, 8, 3), ["test/0", "test/1"])
    assert (small.keys == whole.keys).all()
    assert (small.preview(5, 99) == whole.items.images[5]).all()
    copy = save(tmp_path / "copy.png", whole.items.images[5])
    assert (small.vector(copy) == small.items.vectors[5]).all()
    (folder / "data_batch_1.bin").write_bytes(bytes(4 * 3073))
    assert not ks.open_dataset(folder, 8).train.images.any()


def test_packed_files_never_hide_a_folder_of_photos(pets):
    save_cifar(pets / "downloads", 10, "binary")
    data = ks.open_dataset(pets)
    assert (len(data.items), len(data.skipped)) == (8, 2)


def test_two_datasets_in_a_folder_are_not_mixed(tmp_path):
    for name in ("digits", "fashion"):
        save_idx(tmp_path / name / "raw/train-images-idx3-ubyte", noise(2, 4, 4))
        labels = save_idx(tmp_path / name / "raw/train-labels-idx1-ubyte", np.array([1, 9]))
    with pytest.raises(ks.InputError, match="several datasets"):
        ks.open_dataset(tmp_path)
    for path in (tmp_path / "fashion", labels):
        data = ks.open_dataset(path)
        assert [data.classes[label] for label in data.train.labels] == ["Trouser", "Ankle boot"]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((10**7, 99, 99), "20 GB"), ((10**9, 1, 1), "images"), ((9, 9, 9), "short")],
)
def test_an_idx_header_is_not_taken_on_trust(tmp_path, shape, cause):
    file = tmp_path / "train-images-idx3-ubyte.gz"
    file.write_bytes(gzip.compress(struct.pack(">4I", 0x803, *shape)))
    with pytest.raises(ks.InputError, match=f"(limit|damaged).*{cause}"):
        ks.open_dataset(file)


def test_keras_and_medmnist_files(tmp_path):
    x, y = noise(6, 5, 7), np.array([2, 0, 2, 5, 0, 5])
    np.savez(tmp_path / "k.npz", x_test=x[4:], y_test=y[4:], x_train=x[:4], y_train=y[:4])
    parts = {"train": slice(3), "val": slice(3, 4), "test": slice(4, 6)}
    arrays = {f"{split}_images": x[part] for split, part in parts.items()}
    arrays |= {f"{split}_labels": y[part, None] for split, part in parts.items()}
    np.savez_compressed(tmp_path / "m.npz", **arrays)
    for name in ("k.npz", "m.npz"):
        data = ks.open_dataset(tmp_path / name)
        assert np.array_equal(data.items.images[..., 0], x)
        assert ([int(data.classes[n]) for n in data.items.labels], len(data.train)) == (list(y), 4)
    assert "validation" in data.notes[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 255,
        lambda x: x.astype(np.int64),
        lambda x: x.astype(np.uint16) * 257,
        lambda x: x.transpose(0, 3, 1, 2),
        np.asfortranarray,
    ],
)
@pytest.mark.parametrize("labels", [np.array(["1", "0"]), np.eye(2)[::-1]])
def test_other_ways_to_save_the_same_arrays(tmp_path, change, labels):
    images = np.stack([noise(5, 6), noise(5, 6, seed=1)])
    np.savez(tmp_path / "a.npz", images=change(images), labels=labels)
    data = ks.open_dataset(tmp_path)
    assert np.array_equal(data.items.images, images)
    assert (data.classes, data.items.labels.tolist()) == (["0", "1"], [1, 0])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.array([None])}, "Python objects"),
        ({"weights": ROWS}, "no images"),
        ({"x": np.zeros((2, 9, 9, 9))}, "not images"),
        ({"x": -np.ones((2, 4, 4))}, "values outside"),
        ({"x": np.zeros((2, 4, 4)), "y": [1]}, "1 labels for 2"),
    ],
)
def test_an_unusable_npz_says_why(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ks.InputError, match=cause):
        ks.open_dataset(tmp_path / "a.npz")


def test_an_npz_is_refused_by_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("x.npy", "w") as member:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 999, 999)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ks.InputError, match="20 GB"):
        ks.open_dataset(tmp_path / "a.npz")


def test_classes_of_one_name_stay_apart(tmp_path):
    arrays = {"images": np.zeros((3, 4, 4), np.uint8), "labels": [0, 1, 2]}
    np.savez(tmp_path / "data.npz", classes=["crane", "cat", "crane"], **arrays)
    assert ks.open_dataset(tmp_path / "data.npz").classes == ["crane (0)", "cat", "crane (2)"]
