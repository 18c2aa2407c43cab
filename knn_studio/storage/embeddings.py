"""Vectors that the user computed elsewhere: `.npy` in dataset order, or `.npz` with file names."""

import zipfile
import zlib
from collections import Counter
from pathlib import Path
from tokenize import TokenError

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.spool import Spool

NAMES = ("names", "filenames", "file_names", "files", "paths")
VECTORS = ("vectors", "embeddings", "features")
BLOCK_VALUES = 1 << 21


def read_embeddings(file: Path, dataset: Dataset) -> Steps[np.ndarray]:
    """(n, d) float32 vectors, one for each of the dataset's items."""
    vectors, names = _arrays(file)
    count = len(dataset.items)
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf" or not vectors.size:
        raise InputError(
            f"{file} must hold a row of numbers for each image,"
            f" not {vectors.dtype} in a shape of {list(vectors.shape)}."
        )
    if names is None and len(vectors) != count:
        raise InputError(
            f"{file} has {len(vectors):,} vectors, but {dataset.name} has {count:,} images."
        )
    if names is not None and len(names) != len(vectors):
        raise InputError(f"{file} has {len(names):,} names for {len(vectors):,} vectors.")
    rows = np.arange(count) if names is None else _rows(file, names, dataset)
    with Spool(count, vectors.shape[1]) as spool:
        for block in blocks(count, BLOCK_VALUES // vectors.shape[1]):
            yield Progress(f"Reading {file.name}", block.start, count)
            with np.errstate(over="ignore"):
                part = vectors[rows[block]].astype(np.float32)
            if not (finite := np.isfinite(part).all(axis=1)).all():
                name = dataset.items.names[block.start + int(finite.argmin())]
                raise InputError(f"{file}: the vector of {name} holds NaN or infinity.")
            spool.append(part)
        return spool.array()


def _arrays(file: Path) -> tuple[np.ndarray, list[str] | None]:
    try:
        if not zipfile.is_zipfile(file):
            return np.lib.format.open_memmap(file, "r"), None
        with np.load(file) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive}
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error
    except (ValueError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{file} is damaged, or holds more than numbers and text.") from error
    tables = {name: array for name, array in arrays.items() if array.ndim == 2}
    texts = {name: array for name, array in arrays.items() if array.dtype.kind in "SU"}
    vectors, names = _chosen(tables, VECTORS), _chosen(texts, NAMES)
    if vectors is None or (texts and names is None):
        raise InputError(f"{file} must hold the arrays `vectors` and `names`.")
    if names is None:
        return vectors, None
    given = names.ravel().tolist()
    return vectors, [
        n.decode(errors="surrogateescape") if isinstance(n, bytes) else n for n in given
    ]


def _chosen(arrays: dict[str, np.ndarray], usual: tuple[str, ...]) -> np.ndarray | None:
    """The only array, or the one with a usual name."""
    names = arrays if len(arrays) == 1 else (name for name in usual if name in arrays)
    return next((arrays[name] for name in names), None)


def _rows(file: Path, names: list[str], dataset: Dataset) -> np.ndarray:
    """Each item's row. A name ends in a path inside the dataset, or is a file name used once."""
    own = list(dataset.items.names)
    bare = [name.rpartition("/")[2] for name in own]
    uses = Counter(bare)
    alone = {name: item for item, name in enumerate(bare) if uses[name] == 1}
    items = {each.path: -1 for each in dataset.skipped} | {n: item for item, n in enumerate(own)}
    rows = np.full(len(own), -1)
    for row, name in enumerate(names):
        parts = name.replace("\\", "/").split("/")
        endings = (name, *("/".join(parts[start:]) for start in range(len(parts))))
        item = next((items[ending] for ending in endings if ending in items), alone.get(name))
        if item is None:
            how_many = "more than one" if uses[name] else "no"
            raise InputError(f"{file} names {name!r}, which is {how_many} image of {dataset.name}.")
        if item >= 0:
            if rows[item] >= 0:
                raise InputError(f"{file} has two vectors for {own[item]}.")
            rows[item] = row
    if len(absent := np.flatnonzero(rows < 0)):
        raise InputError(
            f"{file} has no vector for {len(absent):,} of the {len(own):,} images,"
            f" such as {own[absent[0]]}."
        )
    return rows
