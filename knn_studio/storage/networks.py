"""Trained networks as safetensors files."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from xxhash import xxh3_64

from knn_studio.model.cnn.architecture import Architecture
from knn_studio.model.cnn.recipe import Recipe
from knn_studio.model.errors import InputError, whole_number
from knn_studio.storage.working_size import MAX_SIDE
from knn_studio.storage.writing import atomic

FORMAT, VERSION = "knn-studio-cnn", "1"

_KEYS = "trained_keys"
# Far beyond what training gives.
_LARGEST = 1e12
_PARTS = ("architecture", "classes", "training")


@dataclass(frozen=True, eq=False)
class SavedNetwork:
    """All that a file holds.

    `tensors` has each layer's arrays, and `trained_keys` the `Dataset.keys` of the images that were
    trained on. `test_accuracy` is None where there were no labeled test images.
    """

    shape: tuple[int, ...]
    classes: list[str]
    recipe: Recipe
    mirror: bool
    tensors: list[dict[str, np.ndarray]]
    trained_keys: np.ndarray
    validation_accuracy: float
    test_accuracy: float | None
    seconds: float

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.shape, self.recipe.widths, self.recipe.dense, len(self.classes))


def write_network(path: Path, saved: SavedNetwork) -> None:
    arrays = {f"{n}.{name}": own[name] for n, own in enumerate(saved.tensors) for name in own}
    arrays[_KEYS] = saved.trained_keys
    recipe = asdict(saved.recipe)
    parts = {
        "architecture": {"shape": saved.shape, "mirror": saved.mirror}
        | {name: recipe.pop(name) for name in ("widths", "dense")},
        "classes": saved.classes,
        "training": recipe
        | {n: getattr(saved, n) for n in ("validation_accuracy", "test_accuracy", "seconds")},
    }
    metadata = {name: json.dumps(part) for name, part in parts.items()}
    metadata |= {"format": FORMAT, "version": VERSION, "checksum": _checksum(metadata, arrays)}
    with atomic(path) as temporary:
        temporary.write_bytes(save(arrays, metadata))


def is_network(path: Path) -> bool:
    """Whether a file says that it is one of these networks, of whichever version."""
    try:
        with _open(path) as file:
            return (file.metadata() or {}).get("format") == FORMAT
    except InputError:
        return False


def read_network(path: Path) -> SavedNetwork:
    """Nothing is allocated by what the metadata claims, only by what the file holds."""
    with _open(path) as file:
        metadata = file.metadata() or {}
        if metadata.get("format") != FORMAT:
            raise InputError(f"{path} is not a network that kNN Studio trained.")
        if (version := metadata.get("version")) != VERSION:
            raise InputError(
                f"{path} has format version {version!r:.20}. Update kNN Studio to open it."
            )
        try:
            return _parse(metadata, file)
        except (ValueError, TypeError, KeyError, RecursionError, SafetensorError) as error:
            reason = error if isinstance(error, InputError) else "Its description is unreadable."
            raise InputError(f"{path} is damaged. {reason}") from error


def _open(path: Path) -> Any:
    try:
        if not path.is_file():  # Nor a pipe, which would block.
            raise InputError(f"Cannot open {path}: there is no such file.")
        return safe_open(path, "numpy")
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror or error}.") from error
    except SafetensorError as error:
        raise InputError(f"{path} is not a safetensors file, or it is damaged.") from error


def _parse(metadata: dict[str, str], file: Any) -> SavedNetwork:
    design, classes, training = (json.loads(metadata[part]) for part in _PARTS)
    height, width, channels = (whole_number("A side", n, 1, MAX_SIDE) for n in design["shape"])
    named = isinstance(classes, list) and all(isinstance(name, str) for name in classes)
    if not (named and len(set(classes)) == len(classes) > 1 and channels in (1, 3)):
        raise ValueError
    shape = height, width, channels
    recipe = Recipe(design["widths"], design["dense"], training["epochs"], training["seed"])
    wanted = Architecture(shape, recipe.widths, recipe.dense, len(classes)).tensors
    arrays = {_KEYS: _array(file, _KEYS, "U64", None)}
    for n, own in enumerate(wanted):
        arrays |= {f"{n}.{name}": _array(file, f"{n}.{name}", "F32", own[name]) for name in own}
    if metadata["checksum"] != _checksum(metadata, arrays):
        raise InputError("Its checksum does not match.")
    test = training["test_accuracy"]
    return SavedNetwork(
        shape,
        classes,
        recipe,
        bool(design["mirror"]),
        [{name: arrays[f"{n}.{name}"] for name in own} for n, own in enumerate(wanted)],
        arrays[_KEYS].ravel(),
        _figure(training["validation_accuracy"], 1),
        None if test is None else _figure(test, 1),
        _figure(training["seconds"], 1e12),
    )


def _array(file: Any, name: str, dtype: str, shape: tuple[int, ...] | None) -> np.ndarray:
    stored = file.get_slice(name)
    fits = stored.get_dtype() == dtype and shape in (None, tuple(stored.get_shape()))
    del stored  # Held by an error, it would keep the file mapped, and on Windows locked.
    if not fits:
        raise InputError(f"The array {name} does not fit its architecture.")
    array = file.get_tensor(name)
    least = 0 if name.endswith("variance") else -_LARGEST
    if dtype == "F32" and not least <= array.min() <= array.max() <= _LARGEST:
        raise InputError(f"The array {name} holds impossible values.")
    return array


def _figure(value: float, most: float) -> float:
    if not 0 <= value <= most:
        raise ValueError
    return float(value)


def _checksum(metadata: dict[str, str], arrays: dict[str, np.ndarray]) -> str:
    digest = xxh3_64("".join(metadata[part] for part in _PARTS).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
