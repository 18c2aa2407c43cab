"""Damaged files open, or are refused with an InputError. KNN_STUDIO_FUZZ sets the rounds."""

import os
import pickle
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import knn_studio as ks
from tests.pictures import noise, save, save_idx, save_tree

ROUNDS = int(os.environ.get("KNN_STUDIO_FUZZ", "40"))
TESTS = Path(__file__).parents[1]


def written(path, content):
    path.write_bytes(content)
    return path


def npz(root):
    np.savez_compressed(root / "a.npz", x_train=noise(3, 4, 4), y_train=np.arange(3))
    return root / "a.npz"


def archive(root, kind):
    return Path(
        shutil.make_archive(root / "a", kind, save_tree(root / "in", ["a/1.png", "b/2.png"]))
    )


def listing(root):
    save_tree(root, ["1.png", "2.png"])
    return written(root / "a.csv", b"path,label,split\n1.png,cat,train\n2.png,dog,test\n")


def stored(root, pattern):
    return Path(shutil.copy(min(TESTS.rglob(pattern)), root))


BATCH = {b"data": np.zeros((1, 3072), np.uint8), b"labels": [3]}
READERS = {
    "idx": (
        lambda root: save_idx(root / "train-images-idx3-ubyte", noise(2, 3, 3)),
        ks.open_dataset,
    ),
    "idx.gz": (
        lambda root: save_idx(root / "train-images-idx3-ubyte.gz", noise(2, 3, 3)),
        ks.open_dataset,
    ),
    "cifar": (lambda root: written(root / "data_batch_1.bin", bytes(3073)), ks.open_dataset),
    "pickle": (
        lambda root: written(root / "data_batch_1", pickle.dumps(BATCH, 3)),
        ks.open_dataset,
    ),
    "npz": (npz, ks.open_dataset),
    "zip": (lambda root: archive(root, "zip"), ks.open_dataset),
    "tar": (lambda root: archive(root, "gztar"), ks.open_dataset),
    "csv": (listing, ks.open_dataset),
    "png": (
        lambda root: save(root / "a.png", noise(4, 4)),
        lambda file: ks.open_dataset(file.parent),
    ),
    "network": (lambda root: stored(root, "*.safetensors"), ks.load_cnn),
    "patches": (lambda root: stored(root, "forest*.patches"), ks.load_patches),
}


def damaged(content, dice):
    """Most structure is near the two ends of a file."""
    content = bytearray(content)
    for _ in range(dice.randint(1, 3)):
        at = dice.choice([dice.randrange(200), -dice.randrange(200), dice.randrange(10**6)])
        at %= len(content) + 1
        content[at : at + dice.choice([0, 1, 1, 1, 4, 10**6])] = dice.randbytes(
            dice.choice([0, 1, 1, 4])
        )
    return bytes(content)


@pytest.mark.parametrize("kind", READERS)
def test_damage_is_never_a_crash(tmp_path, kind):
    make, read = READERS[kind]
    file, dice, refused = make(tmp_path), random.Random(0), 0
    whole = file.read_bytes()
    read(file)
    for _ in range(ROUNDS):
        file.write_bytes(damaged(whole, dice))
        try:
            read(file)
        except ks.InputError:
            refused += 1
    assert refused
