import io
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

import knn_studio as ks
from knn_studio.storage.cache import cache_folder, cache_size, clear_cache
from knn_studio.storage.formats import archive
from knn_studio.storage.opening import load_dataset
from tests.pictures import contents, noise, save


def pack(folder, kind="zip"):
    return Path(shutil.make_archive(folder, kind, folder.parent, folder.name))


@pytest.mark.parametrize("kind", ["zip", "gztar", "tar", "xztar"])
def test_an_archive_is_as_its_folder(pets, kind):
    save(pets / "猫 é/🐈.png", noise(10, 10))
    (pets / "cat/bad.jpg").write_text("<html>")
    folder, packed = ks.open_dataset(pets), ks.open_dataset(pack(pets, kind))
    assert contents(packed, packed.items) == contents(folder, folder.items)
    assert np.array_equal(packed.items.images, folder.items.images)
    assert (packed.skipped, list(packed.keys)) == (folder.skipped, list(folder.keys))
    assert [f.read_bytes() for f in packed.files] == [f.read_bytes() for f in folder.files]


def test_a_zip_from_macos(tmp_path, black):
    with zipfile.ZipFile(file := tmp_path / "a.zip", "w") as out:
        out.write(black, "photos/XX.png")
        out.writestr("__MACOSX/photos/._XX.png", "x")
    file.write_bytes(file.read_bytes().replace(b"XX.png", "é.png".encode()))
    data = ks.open_dataset(file)
    assert (contents(data, data.items), data.skipped) == ({"é.png": "unlabeled"}, [])


def test_nothing_is_written_or_read_outside_the_cache(tmp_path, black):
    outside = [str(tmp_path / "out.png"), "../" * 4 + "out.png", "..\\out.png"]
    with tarfile.open(file := tmp_path / "a.tar", "w") as out:
        for name, target in {"copy.png": "a.png", "secret.png": str(black), "up": ".."}.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            out.addfile(link)
        for name in ("a.png", "a.png", *outside):
            member = tarfile.TarInfo(name)
            member.size = black.stat().st_size
            out.addfile(member, io.BytesIO(black.read_bytes()))
    data = ks.open_dataset(file)
    assert list(data.items.names) == ["a.png", "copy.png"]
    assert [member.path for member in data.skipped] == ["a.png", *outside, "secret.png", "up"]
    assert not [*tmp_path.rglob("out.png"), *cache_folder().parent.rglob("out.png")]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_FILES"])
def test_an_archive_past_a_limit_is_refused(pets, monkeypatch, kind, limit):
    monkeypatch.setattr(archive, limit, 5)
    with pytest.raises(ks.InputError, match="limit"):
        ks.open_dataset(pack(pets, kind))
    assert cache_size() == 0


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("keep", [0, 300, -4])
def test_an_archive_cut_short_is_refused(pets, kind, keep):
    file = pack(pets, kind)
    file.write_bytes(file.read_bytes()[:keep])
    with pytest.raises(ks.InputError, match=r"^Cannot unpack .*\.$"):
        ks.open_dataset(file)


def test_a_damaged_member_is_listed(pets, black):
    with zipfile.ZipFile(file := pets / "a.zip", "w") as out:
        out.write(black, "a.png")
        out.writestr("b.png", "before")
    file.write_bytes(file.read_bytes().replace(b"before", b"after!"))
    assert [(f.path, f.reason) for f in ks.open_dataset(file).skipped] == [
        ("b.png", "damaged in the archive")
    ]


def test_the_unpacked_copy_is_reused_until_it_or_the_archive_changes(pets):
    file = pack(pets)
    first = ks.open_dataset(file)
    assert ks.open_dataset(file).files[0] == first.files[0]
    shutil.copyfile(first.files[1], first.files[0])
    assert np.array_equal(ks.open_dataset(file).items.images, ks.open_dataset(pets).items.images)
    (pets / "cat/d.png").unlink()
    assert len(ks.open_dataset(pack(pets)).items) == 7


def test_clearing_spares_an_archive_while_it_is_open(pets):
    data = ks.open_dataset(pack(pets))
    clear_cache()
    code = "from knn_studio.storage.cache import clear_cache; clear_cache()"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(file.exists() for file in data.files)
    assert (data.items.images[0] == 40).all()
    del data
    clear_cache()
    assert cache_size() == 0


def test_cancelling_removes_what_was_unpacked(pets):
    steps = load_dataset(pack(pets))
    next(step for step in steps if "unpacked" in step.task)
    assert cache_size() > 0
    steps.close()
    assert cache_size() == 0
