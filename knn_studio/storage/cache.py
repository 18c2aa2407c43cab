"""Where kNN Studio keeps its files: a cache that can go at any time, and the user's data."""

import os
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING

import platformdirs
from xxhash import xxh3_64_hexdigest

from knn_studio.model.errors import InputError

if TYPE_CHECKING:
    from filelock import BaseFileLock

APP = "knn-studio"
LEASES = "leases"


def cache_folder() -> Path:
    """The folder for whatever can be made again. It may not exist yet.

    The folder that the user or the system names may hold other things, so ours is inside it.
    """
    if chosen := os.environ.get("KNN_STUDIO_CACHE"):
        return Path(chosen).expanduser().absolute() / f"{APP}-cache"
    return platformdirs.user_cache_path(APP, appauthor=False) / "disposable"


def data_folder() -> Path:
    """The folder for downloads and the user's own work. It may not exist yet."""
    if chosen := os.environ.get("KNN_STUDIO_HOME"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path(APP, appauthor=False)


def entry_folder(kind: str, *identity: object) -> Path:
    """The folder that holds the versions of one cached thing."""
    return cache_folder() / kind / xxh3_64_hexdigest(ascii(identity).encode())


def new_version(entry: Path) -> Path:
    """A path that no other writer has, and that sorts after the earlier versions."""
    return entry / f"{time.time_ns():016x}{token_hex(4)}"


def versions(entry: Path) -> list[Path]:
    """The versions of a cached thing, complete or not, newest first."""
    try:
        return sorted(entry.iterdir(), reverse=True)
    except OSError:
        return []


def cache_size() -> int:
    """The bytes that the cache holds."""
    total = 0
    for folder, _, names in os.walk(cache_folder()):
        for name in names:
            with suppress(OSError):
                total += Path(folder, name).lstat().st_size
    return total


def clear_cache() -> None:
    """Delete what the cache holds, but for what an open dataset needs, in any process."""
    try:
        discard(*versions(cache_folder()))
    except OSError as error:
        raise InputError(f"Cannot clear {cache_folder()}: {error.strerror}.") from error


class Lease:
    """Keeps a folder of the cache from being deleted while this object and its process live."""

    def __init__(self, folder: Path) -> None:
        leases = cache_folder() / LEASES
        leases.mkdir(parents=True, exist_ok=True)
        with _lock(leases / "guard"):
            self._held = _lock(leases / f"{folder.name}.{token_hex(8)}")
            self._held.acquire()

    def __del__(self) -> None:
        if hasattr(self, "_held"):
            self._held.release()


def discard(*paths: Path) -> None:
    """Delete files and folders of the cache, except leased folders. Links are not followed."""
    if not paths:
        return
    leases = cache_folder() / LEASES
    with suppress(OSError):
        leases.mkdir(exist_ok=True)
    # Without room for the lock's folder there are no leases, and a full disk must still be freed.
    with _lock(leases / "guard") if leases.is_dir() else nullcontext():
        kept = {LEASES} | {file.stem for file in leases.glob("*.*") if _is_held(file)}
        for path in paths:
            _delete(path, kept)


def _lock(file: Path) -> "BaseFileLock":
    from filelock import FileLock  # Loads asyncio.

    return FileLock(file, thread_local=False)


def _is_held(lease: Path) -> bool:
    try:
        with _lock(lease).acquire(blocking=False):
            pass
        lease.unlink(missing_ok=True)
    except OSError:
        return True
    return False


def _delete(path: Path, kept: set[str]) -> None:
    if path.name in kept:
        return
    # Windows refuses to delete a mapped file. Elsewhere the map outlives the file's name.
    with suppress(OSError):
        if path.is_dir() and path.resolve() == path.parent.resolve() / path.name:
            for child in path.iterdir():
                _delete(child, kept)
            path.rmdir()
        else:
            path.unlink()
