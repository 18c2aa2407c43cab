import numpy as np
import pytest

import knn_studio as ks
from knn_studio.model.steps import finish
from knn_studio.storage.decisions import Decision, decided
from knn_studio.workflows.cleaning import save_copy, save_list
from tests.pictures import noise, save_idx, save_tree

NAMES = [
    "test/b/1.png",
    "test/2.png",
    "train/a/1.png",
    "train/a/猫.png",
    "train/b/1.png",
    "train/b/3.png",
]


@pytest.fixture
def edited(tmp_path):
    data = ks.open_dataset(save_tree(tmp_path / "set", NAMES))
    changes = {
        0: Decision("../x"),
        1: Decision("=1+1"),
        2: Decision("../x"),
        3: Decision(excluded=True),
    }
    return decided(data, changes)


def contents(data):
    kept = np.flatnonzero(data.included).tolist()
    return {(data.keys[i], data.class_name(data.items.labels[i]), data.place(i)[0]) for i in kept}


@pytest.mark.parametrize("name", ["list.csv", "elsewhere/list.csv"])
def test_a_list_opens_as_the_edited_dataset(edited, tmp_path, name):
    (tmp_path / "elsewhere").mkdir()
    save_list(edited, tmp_path / name)
    assert contents(ks.open_dataset(tmp_path / name)) == contents(edited)
    assert ",=1" not in (tmp_path / name).read_text("utf-8")


def test_a_copy_has_the_same_bytes_in_safe_folders(edited, tmp_path):
    copy = finish(save_copy(edited, tmp_path / "copy"))
    assert sorted(path.name for path in (copy / "train").iterdir()) == ["=1+1", "_._x"]
    assert contents(ks.open_dataset(copy / "labels.csv")) == contents(edited)
    assert len(ks.open_dataset(copy).train) == 3


def test_packed_images_are_copied_as_png(tmp_path):
    save_idx(tmp_path / "set/train-images-idx3-ubyte", noise(3, 5, 5))
    data = ks.open_dataset(tmp_path / "set")
    assert (
        ks.open_dataset(finish(save_copy(data, tmp_path / "copy"))).items.images
        == data.items.images
    ).all()
    with pytest.raises(ks.InputError, match="cleaned copy"):
        save_list(data, tmp_path / "list.csv")


def test_a_copy_never_touches_what_is_there_and_a_cancel_leaves_nothing(edited, tmp_path):
    for target in (tmp_path, edited.path / "inside"):
        with pytest.raises(ks.InputError):
            finish(save_copy(edited, target))
    steps = save_copy(edited, tmp_path / "copy")
    next(steps), next(steps), steps.close()
    assert [path.name for path in tmp_path.iterdir()] == ["set"]
