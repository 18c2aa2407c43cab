"""From images to a network's vectors. A `Batch` can be pickled, and encoded on any machine."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_64_intdigest

from knn_studio.model.errors import InputError
from knn_studio.storage.blobs import Blob
from knn_studio.storage.images import ImageError, Picture, fit, opaque
from knn_studio.storage.weights import read_tensors
from knn_studio.storage.working_size import MAX_SIDE

if TYPE_CHECKING:
    from knn_studio.model.features.runtime import Encoder

# Raise this whenever the same model would give an image another vector.
VERSION = 1
_loading = threading.Lock()


@dataclass(frozen=True)
class Model:
    """An ONNX file, or the weights for an `architecture`, a module of `model.features`."""

    file: Path
    checksum: str
    architecture: str = ""
    side: int = 0
    quantized: bool = False

    @property
    def identity(self) -> tuple[object, ...]:
        return VERSION, self.checksum, self.architecture, self.side, self.quantized


@dataclass(frozen=True, eq=False)
class Batch:
    """Files or (h, w, c) pixels, and the (m,) keys of their content."""

    model: Model
    pictures: Sequence[Path | np.ndarray]
    keys: np.ndarray


def encode_batch(batch: Batch) -> np.ndarray:
    """(m, d) float32 vectors, computed on the calling thread."""
    shape = load(batch.model).shape
    pairs = zip(batch.pictures, batch.keys.tolist(), strict=True)
    return np.array([encode(batch.model, _checked_input(*pair, shape)) for pair in pairs])


def encode(model: Model, pixels: np.ndarray) -> np.ndarray:
    encoder = load(model)
    with _blaming(model):
        return encoder(pixels)


def network_input(picture: Picture, shape: tuple[int, ...]) -> np.ndarray:
    """An image resized whole to a network's (h, w, c)."""
    # A file that a dataset holds at its own size is thus decoded in full here too.
    return fit(opaque(picture, max(*shape, MAX_SIDE)), shape)


def load(model: Model) -> "Encoder":
    """Loaded once in each process."""
    with _loading:
        return _load(model)


@lru_cache(maxsize=3)
def _load(model: Model) -> "Encoder":
    from knn_studio.model.features.runtime import Encoder  # Loads ONNX Runtime.

    graph = _graph(model) if model.architecture else None
    with _blaming(model):
        return Encoder(graph or str(model.file))


def _graph(model: Model) -> bytes:
    """Cached, since building takes a second, most of it with the GIL held."""
    cached = Blob("graphs", *model.identity)
    if graph := cached.read():
        return graph
    build = import_module(f"knn_studio.model.features.{model.architecture}").build
    tensors = read_tensors(model.file)
    with _blaming(model), np.errstate(all="raise", under="ignore"):
        graph = build(tensors, model.side, model.quantized)
    cached.write(graph)
    return graph


def _checked_input(picture: Path | np.ndarray, key: int, shape: tuple[int, ...]) -> np.ndarray:
    if isinstance(picture, np.ndarray):
        return network_input(picture, shape)
    try:
        content = picture.read_bytes()
        # Or the new content's vector would be kept under the old content's key.
        if xxh3_64_intdigest(content) != key:
            raise InputError(f"{picture} has changed. Open the dataset again.")
        return network_input(content, shape)
    except OSError as error:
        raise ImageError(picture, str(error.strerror)) from error
    except ImageError as error:
        raise ImageError(picture, error.reason) from error


@contextmanager
def _blaming(model: Model) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no other base.
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        reason = " ".join(reason.split(" : ")[-1].split())[:200].rstrip(".")
        raise InputError(f"Cannot use {model.file} as an image encoder: {reason}.") from error
