"""Unpacks zip and tar archives into the cache, where they are read as any folder is."""

import errno
import json
import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

from xxhash import xxh3_64

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage import cache, pixel_cache
from knn_studio.storage.dataset import Skipped
from knn_studio.storage.formats.packed import MAX_BYTES
from knn_studio.storage.formats.walk import is_litter
from knn_studio.storage.writing import RESERVED

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_FILES = 2_000_000
# Unpacked files are dated long ago, so that any later write to one shows.
LONG_AGO = 10**9
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError)


@dataclass(frozen=True)
class Unpacked:
    """An archive's files, which stay in `root` for as long as `lease` is held."""

    root: Path
    skipped: list[Skipped]
    lease: cache.Lease


class _Member(NamedTuple):
    """A file to `open`, or a `link` to another member, and how far into the archive it is."""

    name: str
    open: Callable[[], Any]
    link: str | None
    position: int


def is_archive(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def unpack(file: Path) -> Steps[Unpacked]:
    """An earlier copy serves if neither it nor the archive has changed."""
    entry = cache.entry_folder("archives", str(file))
    stamp = pixel_cache.stamp(file.name, file.stat())
    if found := (yield from _earlier(file, entry, stamp)):
        return found
    # An archive too new for a stamp, such as a download, is known by its content.
    about: dict[str, Any] = {
        "stamp": stamp,
        "key": stamp or (yield from pixel_cache.content_key(file)),
    }
    folder = cache.new_version(entry)
    try:
        cache.discard(*cache.versions(entry))
        lease = cache.Lease(folder)
        try:
            skipped = yield from _extract(file, folder / "files")
            about["files"] = yield from _fingerprint(folder / "files")
            about["skipped"] = [asdict(member) for member in skipped]
            (folder / "about.json").write_text(json.dumps(about), "ascii")
        except BaseException:
            del lease
            cache.discard(folder)
            raise
    except (*DAMAGE, OSError, RuntimeError) as error:
        if isinstance(error, InputError):
            raise
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"Cannot unpack {file} into the cache: {cause}.") from error
    return Unpacked(_inside_wrapper(folder / "files"), skipped, lease)


def _earlier(file: Path, entry: Path, stamp: int) -> Steps[Unpacked | None]:
    for folder in cache.versions(entry):
        with suppress(OSError, ValueError, LookupError, TypeError):
            lease, about = cache.Lease(folder), json.loads((folder / "about.json").read_bytes())
            same = stamp if about["stamp"] else (yield from pixel_cache.content_key(file))
            if same == about["key"] and about["files"] == (
                yield from _fingerprint(folder / "files")
            ):
                skipped = [Skipped(**member) for member in about["skipped"]]
                return Unpacked(_inside_wrapper(folder / "files"), skipped, lease)
    return None


def _inside_wrapper(root: Path) -> Path:
    """An archive of a folder stands for that folder."""
    entries = list(root.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else root


def _fingerprint(root: Path) -> Steps[int]:
    """A number that changes when any file below `root` does."""
    digest = xxh3_64()
    for folder, inner, names in os.walk(root):
        inner.sort()
        for number, name in enumerate(sorted(names)):
            if number % 2000 == 0:
                yield Progress("Checking the unpacked files")
            if not is_litter(name):
                status = os.stat(path := f"{folder}/{name}")  # noqa: PTH116
                digest.update(ascii((path, status.st_size, status.st_mtime_ns)).encode())
    return digest.intdigest()


def _extract(file: Path, root: Path) -> Steps[list[Skipped]]:
    root.mkdir(parents=True)
    length, written, skipped = file.stat().st_size, 0, []
    with file.open("rb") as stream, closing(_members(file, stream, root)) as members:
        for number, member in enumerate(members):
            progress = Progress(f"Unpacking {file.name}", member.position, length)
            if number % 100 == 0:
                yield progress
            if (target := _inside(root, member.name)) is None:
                skipped.append(Skipped(member.name, "its path leads out of the archive"))
            elif not any(map(is_litter, target.parts[len(root.parts) :])):
                try:
                    written += yield from _write(member, target, progress)
                except (OSError, zipfile.BadZipFile, zlib.error) as error:
                    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                        raise
                    skipped.append(Skipped(member.name, _reason(error)))
                _check_limits(file, written, number)
    return skipped


def _reason(error: Exception) -> str:
    if isinstance(error, FileExistsError):
        return "the archive has another file of this name"
    return getattr(error, "strerror", None) or "damaged in the archive"


def _inside(root: Path, name: str) -> Path | None:
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts or PureWindowsPath(name).anchor or "\0" in name:
        return None
    # On Windows, a colon names a drive or a stream, and some names are devices.
    if os.name == "nt" and any(":" in p or RESERVED.fullmatch(p) for p in parts):
        return None
    return root.joinpath(*parts)


def _write(member: _Member, target: Path, progress: Progress) -> Steps[int]:
    with member.open() as source:
        target.parent.mkdir(parents=True, exist_ok=True)
        copy = target.open("xb")
        try:
            with copy:
                while block := source.read(1 << 22):
                    if copy.write(block) == 1 << 22:
                        yield progress
                size = copy.tell()
        except BaseException:
            target.unlink()
            raise
    os.utime(target, (LONG_AGO, LONG_AGO))
    return size


def _check_limits(file: Path, size: int, count: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{file} unpacks to more than the limit of {MAX_BYTES // 10**9} GB.")
    if count > MAX_FILES:
        raise InputError(f"{file} holds more than the limit of {MAX_FILES:,} files.")


def _members(file: Path, stream: IO[bytes], root: Path) -> Generator[_Member, None, None]:
    """The files, and then the links as copies of them. No link is ever made on disk."""
    links = []
    for member in (_zip_members if file.suffix.lower() == ".zip" else _tar_members)(file, stream):
        if member.link is None:
            yield member
        else:
            links.append(member._replace(open=partial(_follow, root, member.link)))
    for link in links:
        yield link._replace(position=file.stat().st_size)


def _follow(root: Path, link: str) -> IO[bytes]:
    target = _inside(root, posixpath.normpath(link))
    if target is None or not target.is_file():
        raise OSError(errno.ENOENT, "a link that leads to no file in the archive")
    return target.open("rb")


def _zip_members(file: Path, stream: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(stream) as archive:
        entries = [
            entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))
        ]
        _check_limits(file, sum(entry.file_size for entry in entries), len(entries))
        for entry in entries:
            name, link = entry.filename, None
            if entry.flag_bits & 0x1:
                raise InputError(f"{file} needs a password. Unpack it, and open the folder.")
            if not entry.flag_bits & 0x800:
                with suppress(UnicodeError):  # macOS writes UTF-8 and does not say so.
                    name = name.encode("cp437").decode()
            if stat.S_ISLNK(entry.external_attr >> 16):
                with archive.open(entry) as content:
                    link = _beside(name, content.read(4096).decode(errors="replace"))
            yield _Member(name, partial(archive.open, entry), link, entry.header_offset)


def _tar_members(file: Path, stream: IO[bytes]) -> Iterator[_Member]:
    size = 0
    with tarfile.open(fileobj=stream, encoding="utf-8") as archive:
        for count, entry in enumerate(archive):
            _check_limits(file, size := size + entry.size, count)
            link = _beside(entry.name, entry.linkname) if entry.issym() else entry.linkname or None
            if entry.isfile() or link:
                yield _Member(entry.name, partial(archive.extractfile, entry), link, stream.tell())
        # A compressed stream tests its checksum only at its end.
        while block := archive.fileobj.read(1 << 22):
            _check_limits(file, size := size + len(block), 0)
            if block.strip(b"\0"):
                raise EOFError("it is damaged")


def _beside(name: str, link: str) -> str:
    return posixpath.join(posixpath.dirname(name), link)
