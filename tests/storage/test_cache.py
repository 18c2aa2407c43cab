import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import knn_studio as ks
from knn_studio.model.steps import finish
from knn_studio.storage import decoder, decoding, pixel_cache
from knn_studio.storage.cache import cache_folder, cache_size, clear_cache
from knn_studio.storage.opening import load_dataset
from tests.pictures import noise, photo, save, save_tree


def is_right(data):
    return np.array_equal(data.items.vectors, [data.vector(file) for file in data.files])


def cached():
    return sorted(cache_folder().glob("images/*/*"))


def spy(monkeypatch, name):
    calls, original = [], getattr(decoder, name)
    monkeypatch.setattr(decoder, name, lambda *given: calls.append(given[0]) or original(*given))
    return calls


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(pixel_cache, "SETTLING_NS", 0)


def test_only_what_changed_is_read_again(pets, monkeypatch, settled):
    (pets / "bad.png").write_text("no")
    first, version = ks.open_dataset(pets), cached()
    before, read = first.items.images.copy(), spy(monkeypatch, "_read")
    assert (len(ks.open_dataset(pets).skipped), cached()) == (1, version)
    (pets / "cat/d.png").unlink()
    for name in ("cat/f.png", "ant/new.png"):
        save(pets / name, photo(10, 10, len(name)))
    data = ks.open_dataset(pets)
    assert sorted(Path(path).stem for path in read) == ["bad", "bad", "f", "new"]
    assert (len(data.items), is_right(data)) == (8, True)
    assert (first.items.images == before).all()


def test_a_change_that_leaves_size_and_time_alone_is_noticed(tmp_path, monkeypatch):
    save(tmp_path / "b.bmp", noise(9, 9))
    file = save(tmp_path / "a.bmp", noise(9, 9, seed=1))
    ks.open_dataset(tmp_path)
    status, decoded = file.stat(), spy(monkeypatch, "decode_for")
    save(file, noise(9, 9, seed=2))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert is_right(ks.open_dataset(tmp_path))
    assert len(decoded) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no time of change")
def test_an_old_file_is_known_by_its_time_of_change(tmp_path, settled):
    file = save(tmp_path / "a.bmp", noise(9, 9))
    os.utime(file, (1, 1))
    ks.open_dataset(tmp_path)
    changed = file.stat().st_ctime_ns
    while file.stat().st_ctime_ns == changed:
        os.utime(save(file, noise(9, 9, seed=1)), (1, 1))
    assert is_right(ks.open_dataset(tmp_path))


def test_the_shape_follows_files_that_come_and_go(tmp_path, settled):
    save(tmp_path / "a.png", noise(9, 9, 1))
    for pixels, shape in ((noise(9, 9), (9, 9, 3)), (noise(90, 9, 1), (32, 32, 1))):
        assert ks.open_dataset(tmp_path).shape == (9, 9, 1)
        file = save(tmp_path / "b.png", pixels)
        data = ks.open_dataset(tmp_path)
        assert (data.shape, is_right(data)) == (shape, True)
        file.unlink()


def test_no_damage_gives_a_wrong_image(pets, settled):
    expected = ks.open_dataset(pets).items.images.copy()
    whole = cached()[0].read_bytes()
    for at in [*range(0, len(whole), 131), len(whole) - 12, len(whole) - 1]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            cached()[-1].write_bytes(damaged)
            assert np.array_equal(ks.open_dataset(pets).items.images, expected)


def test_writing_to_the_arrays_leaves_the_cache_alone(pets, settled):
    ks.open_dataset(pets).items.images[:] = 0
    assert is_right(ks.open_dataset(pets))


def test_a_kill_while_writing_is_survived(pets):
    code = (
        "import os, sys, pathlib; from knn_studio.storage.opening import load_dataset\n"
        "for step in load_dataset(pathlib.Path(sys.argv[1])):\n"
        "    if step.partial is not None: os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, pets]).returncode == 9
    assert cached()
    assert (is_right(ks.open_dataset(pets)), len(cached())) == (True, 1)


@pytest.mark.parametrize("dying", [False, True])
def test_processes_give_the_same_images(pets, monkeypatch, dying):
    (pets / "dog/bad.png").write_text("no")
    for name, value in {"MANY_FILES": 1, "BATCH": 2, "worker_count": lambda: 2}.items():
        monkeypatch.setattr(decoding, name, value)
    if dying:
        monkeypatch.setattr(decoder, "__name__", "no_such_module")
    read_here = spy(monkeypatch, "_read")
    data = ks.open_dataset(pets)
    assert (is_right(data), len(data.items), data.skipped[0].path) == (True, 8, "dog/bad.png")
    assert (len(read_here) > 4) == dying


def test_cancelling_leaves_no_file(pets):
    steps = load_dataset(pets)
    next(step for step in steps if step.partial is not None)
    steps.close()
    assert not cached()


@pytest.mark.parametrize("room", [0, 1000, 2500])
def test_a_full_disk_costs_only_the_cache(pets, monkeypatch, room):
    class Full(io.FileIO):
        def write(self, data):
            if self.tell() >= room:
                raise OSError(28, "No space left on device")
            return super().write(data[: room - self.tell()])

    def limited(path, mode="r", *rest, original=Path.open, **options):
        return Full(path, "x+") if mode == "x+b" else original(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", limited)
    monkeypatch.setattr(decoding, "BATCH", 2)
    assert (is_right(ks.open_dataset(pets)), cached()) == (True, [])


def test_no_cache_and_no_writing_to_the_dataset(pets, black, monkeypatch):
    monkeypatch.setenv("KNN_STUDIO_CACHE", str(black))
    before = {file: file.stat().st_mtime_ns for file in [pets, *pets.rglob("*")]}
    assert is_right(ks.open_dataset(pets))
    assert before == {file: file.stat().st_mtime_ns for file in [pets, *pets.rglob("*")]}


def test_opening_and_clearing_at_once(tmp_path):
    save_tree(tmp_path, [f"{i}.bmp" for i in range(9)], 70, 70)

    def open_and_clear(_):
        return is_right(finish(load_dataset(tmp_path), lambda _: clear_cache()))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(open_and_clear, range(8)))


def test_clearing_takes_only_what_is_ours(pets, tmp_path, monkeypatch):
    monkeypatch.setenv("KNN_STUDIO_CACHE", str(tmp_path))
    ks.open_dataset(pets)
    assert cache_size() > 8 * 300
    if sys.platform != "win32":
        (cache_folder() / "link").symlink_to(pets)
    clear_cache()
    assert (cache_size(), len(list(pets.rglob("*.png")))) == (0, 8)
