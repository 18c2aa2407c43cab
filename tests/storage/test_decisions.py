import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import knn_studio as ks
from knn_studio.storage.cache import clear_cache
from knn_studio.storage.decisions import Decision, decisions_file, read_decisions, write_decisions
from tests.pictures import save_tree

GONE = Decision(excluded=True)


def decide(folder, decisions):
    data = ks.open_dataset(folder, edits=False)
    write_decisions(data, {data.items.names.index(name): each for name, each in decisions.items()})


def stored(folder):
    data = ks.open_dataset(folder, edits=False)
    return {data.items.names[item]: each for item, each in read_decisions(data).items()}


def test_edits_apply_on_opening_and_can_be_forgotten(pets):
    decide(pets, {"dog/a.png": Decision("wolf"), "cat/d.png": GONE, "cat/f.png": GONE})
    decide(pets, {"cat/f.png": None})
    data = ks.open_dataset(pets)
    assert data.classes == ["cat", "dog", "panda", "wolf"]
    assert data.train.labels.tolist() == [-1, 0, 0, 0, 3, 1, 1, 2]
    assert data.notes == ["Your edits apply: 1 relabeled, 1 excluded."]
    assert ks.open_dataset(pets, edits=False).classes == data.classes[:3]


def test_edits_find_their_images_after_a_move_new_files_and_a_cleared_cache(pets, tmp_path):
    decide(pets, {"dog/a.png": Decision("wolf"), "cat/d.png": GONE})
    clear_cache()
    moved = save_tree(pets.rename(tmp_path / "moved"), ["ant/1.png", "cat/0.png"], 10, 10)
    (moved / "dog/a.png").rename(moved / "dog/renamed.png")
    assert stored(moved) == {"dog/renamed.png": Decision("wolf"), "cat/d.png": GONE}
    decide(moved, {"dog/renamed.png": None})
    assert stored(moved) == {"cat/d.png": GONE}


def test_a_copy_of_the_folder_has_no_edits(pets, tmp_path):
    decide(pets, {"cat/d.png": GONE})
    assert stored(shutil.copytree(pets, tmp_path / "copy")) == {}


def test_a_twin_never_inherits_an_exclusion(pets):
    shutil.copy(pets / "cat/d.png", pets / "cat/d copy.png")
    decide(pets, {"cat/d copy.png": GONE})
    assert stored(pets) == {"cat/d copy.png": GONE}
    (pets / "cat/d copy.png").unlink()
    assert stored(pets) == {}


def test_another_image_under_the_same_name_is_not_edited(pets):
    decide(pets, {"cat/d.png": GONE})
    assert stored(save_tree(pets, ["cat/d.png"], 10, 10)) == {}


def test_an_edit_survives_a_kill(pets):
    code = f"""
import os, knn_studio as ks
from knn_studio.storage.decisions import *
write_decisions(ks.open_dataset({str(pets)!r}), {{0: Decision("lynx")}})
os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    assert stored(pets) == {"cat/d.png": Decision("lynx")}


def write_by_hand(version, script):
    decisions_file().parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(decisions_file())) as database:
        database.executescript(f"{script}; PRAGMA user_version = {version}")


def test_version_1_opens():
    """The key is that of the sample's first image, so this also pins how keys are made."""
    path = bytes(ks.sample_path().resolve()).hex()
    write_by_hand(
        1,
        f"""CREATE TABLE datasets (id INTEGER PRIMARY KEY, path, sample);
        CREATE TABLE decisions (dataset, key, name, sole, label, excluded);
        INSERT INTO datasets VALUES (1, x'{path}', x'0000000000000000');
        INSERT INTO decisions
        VALUES (1, -8434613219203306698, CAST('train/0' AS BLOB), 1, CAST('Boot' AS BLOB), 0)""",
    )
    assert stored(ks.sample_path()) == {"train/0": Decision("Boot")}


def test_a_newer_or_damaged_store_is_an_error_and_is_left_alone(pets):
    write_by_hand(2, "CREATE TABLE future (x)")
    with pytest.raises(ks.InputError, match="newer"):
        ks.open_dataset(pets)
    decisions_file().write_bytes(b"damaged" * 99)
    with pytest.raises(ks.InputError, match=r"edits\.sqlite"):
        decide(pets, {"cat/d.png": GONE})
    assert decisions_file().read_bytes() == b"damaged" * 99
