"""Finds out what kind of dataset a path holds, and opens it."""

import os
import posixpath
from dataclasses import replace
from pathlib import Path

from knn_studio.model.errors import InputError, whole_number
from knn_studio.model.steps import Steps, finish
from knn_studio.storage.dataset import Dataset, Files, Skipped, amended, nothing_readable
from knn_studio.storage.decisions import decided, read_decisions, summary
from knn_studio.storage.formats import archive, cifar, idx, listing, npz, packed, table
from knn_studio.storage.formats.walk import Contents, walk
from knn_studio.storage.working_size import MAX_SIDE

SUFFIXES = (*archive.SUFFIXES, *cifar.SUFFIXES, *table.SUFFIXES, ".npz")
# With more images than this elsewhere in a folder, it is not just a wrapper around packed files.
STRAY_IMAGES = 5


def open_dataset(
    path: str | os.PathLike[str], size: int | None = None, edits: bool = True
) -> Dataset:
    """Open a folder of images, an archive, a CSV list, or CIFAR, IDX or npz files.

    `size` is the working side. By default, one small size is kept, and anything else becomes 32.
    With `edits`, the labels changed and the images excluded in the window are so here too.
    """
    return finish(load_dataset(Path(path), size, edits))


def is_dataset(path: Path) -> bool:
    """Whether a path is meant as a dataset, and not as one image."""
    if path.is_dir() or path.name.lower().endswith(SUFFIXES) or cifar.is_batch(path):
        return True
    return bool(idx.IMAGES.fullmatch(path.name) or idx.LABELS.fullmatch(path.name))


def load_dataset(path: Path, size: int | None = None, edits: bool = True) -> Steps[Dataset]:
    """`open_dataset` with progress. While files are read, `partial` has the first images."""
    size = None if size is None else whole_number("The working size", size, 1, MAX_SIDE)
    path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100  A link keeps its own name.
    try:
        path.stat()
        dataset = yield from (_folder(path, path, size) if path.is_dir() else _file(path, size))
    except OSError as error:
        raise InputError(f"Cannot open {error.filename or path}: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"Not enough memory for {path}. Try a smaller working size.") from error
    if not dataset.items:
        raise nothing_readable(path, dataset.skipped)
    decisions = read_decisions(dataset) if edits else {}
    notes = [f"Your edits apply: {changes}."] if (changes := summary(decisions)) else []
    return amended(decided(dataset, decisions), (), notes)


def _file(file: Path, size: int | None) -> Steps[Dataset]:
    name = file.name.lower()
    if not (file.is_file() and is_dataset(file)):
        raise InputError(
            f"{file} is not a dataset. Open a folder of images, an archive, a CSV list,"
            " or CIFAR, IDX or npz files."
        )
    if archive.is_archive(name):
        return _archive(file, size)
    if name.endswith(table.SUFFIXES):
        return listing.read(file, size)
    if name.endswith(".npz"):
        return packed.read(file, [file], npz.read, size)
    if idx.IMAGES.fullmatch((images := idx.images_for(file) or file).name):
        return packed.read(file, idx.with_companions([images]), idx.read, size)
    if idx.LABELS.fullmatch(file.name):
        raise InputError(f"{file} holds labels, and its file of images is not beside it.")
    return packed.read(file, cifar.with_companions([file]), cifar.read, size)


def _archive(file: Path, size: int | None) -> Steps[Dataset]:
    unpacked = yield from archive.unpack(file)
    dataset = yield from _folder(file, unpacked.root, size)
    if isinstance(dataset.files, Files):
        dataset = replace(dataset, files=replace(dataset.files, lease=unpacked.lease))
    return amended(dataset, unpacked.skipped)


def _folder(path: Path, root: Path, size: int | None) -> Steps[Dataset]:
    """The dataset in `root`, which is `path` itself or its unpacked copy."""
    found = yield from walk(root)
    batches = [name for name in found.others if _is_packed(root, name)]
    bundles = [n for n in found.others if archive.is_archive(n) or n.lower().endswith(".npz")]
    if chosen := _packed_files(path, found, batches):
        files = [root / name for name in chosen]
        kind = idx if idx.IMAGES.fullmatch(files[0].name) else cifar
        dataset = yield from packed.read(path, kind.with_companions(files), kind.read, size)
        left = f"Only the packed images are read, not the {len(found.images):,} image files."
        return amended(dataset, found.skipped, [left] if found.images else [])
    if not found.images and len(bundles) > 1:
        raise _several(path, bundles)
    # An archive in an archive is not unpacked, since that could go on for ever.
    if not found.images and bundles and (path == root or not archive.is_archive(bundles[0])):
        dataset = yield from _file(root / bundles[0], size)
        return amended(replace(dataset, path=path), found.skipped)
    dataset = yield from listing.read_folder(path, found, size)
    others = [
        Skipped(name, "a dataset of its own; open it by itself") for name in batches + bundles
    ]
    return amended(dataset, found.skipped + others)


def _is_packed(root: Path, name: str) -> bool:
    own = posixpath.basename(name)
    if cifar.BATCH.fullmatch(own) or cifar.HUNDRED.fullmatch(own):
        return cifar.is_batch(root / name)
    return bool(idx.IMAGES.fullmatch(own))


def _packed_files(path: Path, found: Contents, names: list[str]) -> list[str]:
    """The CIFAR or IDX files nearest the top, unless the folder is about its image files."""
    if not names:
        return []
    depth = min(name.count("/") for name in names)
    names = [name for name in names if name.count("/") == depth]
    folders = sorted({name[: name.rfind("/") + 1] for name in names})
    if sum(not image.startswith(folders[0]) for image in found.images) > STRAY_IMAGES:
        return []
    kinds = {bool(idx.IMAGES.fullmatch(name)) for name in names}
    if len(folders) > 1 or len(kinds) > 1:
        raise _several(path, folders if len(folders) > 1 else names)
    return names


def _several(path: Path, names: list[str]) -> InputError:
    return InputError(
        f"{path} holds several datasets, such as {names[0]} and {names[-1]}. Open one."
    )
