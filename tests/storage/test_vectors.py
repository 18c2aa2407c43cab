import mmap

import numpy as np
import pytest

from knn_studio.model.steps import finish
from knn_studio.storage import spool, vectors
from knn_studio.storage.cache import cache_folder, clear_cache
from knn_studio.storage.vectors import VectorCache

KEYS = np.random.default_rng(0).integers(0, 2**64, 40, np.uint64)
ROWS = np.random.default_rng(1).standard_normal((40, 6), np.float32)


def fill(cache):
    """Complete the cache as a run does. Returns how many rows were added."""
    added, found = 0, None
    while found is None:
        missing = cache.missing(KEYS)
        for part in np.array_split(missing, 4) if len(missing) else ():
            cache.add(KEYS[part], ROWS[part])
        added += len(missing)
        found = finish(cache.gather(KEYS, 6))
    assert np.array_equal(found, ROWS)
    return added


def fails_after(calls, write):
    count = iter(range(10**6))
    return lambda file, values: (
        write(file, values) if next(count) < calls else file.write(values.tobytes()[:5]) < 0
    )


def test_interleaved_runs_share_their_rows_but_models_do_not():
    first, second = VectorCache("a"), VectorCache("a")
    for row in range(30):
        (first, second)[row % 2].add(KEYS[row : row + 1], ROWS[row : row + 1])
    assert [fill(VectorCache(model)) for model in "aab"] == [10, 0, 40]


def test_copies_are_missing_once():
    assert VectorCache().missing(KEYS[[3, 1, 3, 1, 2]]).tolist() == [0, 1, 4]


@pytest.mark.parametrize("suffix", ["keys", "rows"])
@pytest.mark.parametrize(
    ("damage", "most"),
    [
        (lambda content: content[:-3], 1),
        (lambda content: content[:50] + bytes([content[50] ^ 1]) + content[51:], 1),
        (lambda content: content[48:] + content[:48], 40),
        (lambda content: bytes(len(content)), 40),
        (lambda content: b"", 40),
    ],
)
def test_damaged_rows_are_computed_again_once(suffix, damage, most):
    fill(VectorCache())
    (file,) = cache_folder().rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert 1 <= fill(VectorCache()) <= most
    assert fill(VectorCache()) == 0


def test_clearing_the_cache_spares_a_run():
    cache = VectorCache()
    cache.add(KEYS[:30], ROWS[:30])
    clear_cache()
    assert fill(cache) == 10
    del cache
    clear_cache()
    assert fill(VectorCache()) == 40


def test_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KNN_STUDIO_CACHE", str(tmp_path / "file"))
    monkeypatch.setattr(spool, "MAPPED_BYTES", 0)
    assert fill(VectorCache()) == 40


@pytest.mark.parametrize("calls", [2, 3])
def test_a_disk_that_fills_up(calls, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(spool, "MAPPED_BYTES", 0)
        patch.setattr(vectors, "BLOCK_BYTES", 100)
        patch.setattr(vectors, "written", fails_after(calls, spool.written))
        patch.setattr(spool, "written", fails_after(calls, spool.written))
        assert fill(VectorCache()) == 40
    assert fill(VectorCache()) == 30


def test_large_results_are_mapped(monkeypatch):
    monkeypatch.setattr(spool, "MAPPED_BYTES", 100)
    cache = VectorCache()
    fill(cache)
    assert isinstance(finish(cache.gather(KEYS, 6)).base.base.obj, mmap.mmap)
