"""NumPy's `.npz`, with arrays named as by Keras (`x_train`) or MedMNIST (`train_images`)."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from knn_studio.model.errors import InputError
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.formats import layout
from knn_studio.storage.formats.packed import Block, Findings, check_shape, stream_rows
from knn_studio.storage.images import as_array, as_image, over_white

IMAGES = {"x", "images", "image", "imgs", "data"}
LABELS = {"y", "labels", "label", "targets", "target"}
NAMES = ("classes", "class_names", "label_names")


def read(files: list[Path], findings: Findings) -> Iterator[Block]:
    (file,) = files
    try:
        with zipfile.ZipFile(file) as archive:
            yield from _Arrays(file, archive).blocks(findings)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise InputError(f"{file} is damaged: {error}.") from error


class _Arrays:
    def __init__(self, file: Path, archive: zipfile.ZipFile) -> None:
        self.file, self.archive = file, archive
        self.names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]

    def blocks(self, findings: Findings) -> Iterator[Block]:
        images, given = self._by_split(IMAGES), self._by_split(LABELS)
        if not images:
            raise InputError(
                f"{self.file} has no images: none of its arrays is named x_train, train_images"
                " or images."
            )
        used = {*images.values(), *given.values(), *NAMES}
        unused = [name for name in self.names if name not in used]
        found = {split: self._labels(given[split], findings) for split in images if split in given}
        labels = {split: values for split, values in found.items() if values is not None}
        findings.classes = self._classes(labels)
        places = [layout.Place(split, "any" if split in labels else None) for split in images]
        held, notes = layout.held_out(places)
        findings.notes += notes + [f"Arrays not read: {', '.join(unused)}."] * bool(unused)
        white = self._white(list(images.values()))
        for split in sorted(images, key=lambda split: (split in held, split == layout.TEST, split)):
            count, done = self._header(images[split])[0][0], 0
            values = labels.get(split, np.full(count, UNLABELED))
            if len(values) != count:
                raise InputError(f"{self.file} has {len(values):,} labels for {count:,} images.")
            for part in self._rows(images[split]):
                share = values[done : (done := done + len(part))]
                yield Block(self._as_images(part, white), share, split in held)

    def _by_split(self, kinds: set[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for name in self.names:
            words = name.lower().replace("-", "_").split("_")
            rest = [word for word in words if word not in kinds]
            split = layout.split_named(" ".join(rest))
            if len(rest) < len(words) and (not rest or split) and self._header(name)[0]:
                found.setdefault(split, name)
        return found

    def _header(self, name: str) -> tuple[tuple[int, ...], bool, np.dtype]:
        with self.archive.open(f"{name}.npy") as stream:
            return self._read_header(stream)

    def _read_header(self, stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
        old = npy.read_magic(stream) == (1, 0)
        header = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
        if header[2].kind not in "biufSU":
            raise InputError(f"{self.file} holds Python objects, so it was refused.")
        check_shape(self.file, header[0], header[2].itemsize)
        return header

    def _rows(self, name: str) -> Iterator[np.ndarray]:
        with self.archive.open(f"{name}.npy") as stream:
            shape, fortran, dtype = self._read_header(stream)
            if fortran and all(shape):
                yield np.concatenate(list(stream_rows(stream, shape[::-1], dtype))).T
            elif all(shape):
                yield from stream_rows(stream, shape, dtype)

    def _whole(self, name: str) -> np.ndarray:
        return np.concatenate(list(self._rows(name)) or [np.empty(0, np.int64)])

    def _labels(self, name: str, findings: Findings) -> np.ndarray | None:
        """Numbers or text, from a column or from one-hot rows."""
        values = self._whole(name)
        if values.size == len(values):
            values = values.ravel()
            if values.dtype.kind != "f" or (np.isfinite(values) & (values == values.round())).all():
                return values.astype(str if values.dtype.kind in "SU" else np.int64)
        elif values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(1) == 1).all():
            return values.argmax(axis=1)
        findings.notes.append(f"{name} is not one class for each image, so it is left out.")
        return None

    def _classes(self, labels: dict[str, np.ndarray]) -> list[str]:
        """The class names. Labels that are text become numbers, in place."""
        if any(values.dtype.kind == "U" for values in labels.values()):
            names = np.unique(np.concatenate([values.astype(str) for values in labels.values()]))
            labels |= {split: np.searchsorted(names, v.astype(str)) for split, v in labels.items()}
            return names.tolist()
        lists = (
            self._whole(name) for name in NAMES if name in self.names and self._header(name)[0]
        )
        return next((v.astype(str).ravel().tolist() for v in lists if v.dtype.kind in "SU"), [])

    def _white(self, names: list[str]) -> int:
        """The value that stands for white: the first of 1, 255 and 65535 that none exceeds."""
        brightest = 0
        for name in names:
            dtype = self._header(name)[2]
            if dtype == np.uint8:
                return 255
            for part in self._rows(name):
                if dtype.kind in "SU" or not 0 <= part.min() <= part.max() <= 65535:
                    raise InputError(f"{self.file}: {name} holds values outside 0 to 65535.")
                brightest = max(brightest, 65535 if dtype == np.uint16 else part.max().item())
        return next(white for white in (1, 255, 65535) if brightest <= white * 1.0001)

    def _as_images(self, part: np.ndarray, white: int) -> np.ndarray:
        if part.ndim == 2 and (side := round(part.shape[1] ** 0.5)) ** 2 == part.shape[1]:
            part = part.reshape(-1, side, side)
        if part.ndim == 3:
            part = part[..., None]
        if part.ndim == 4 and part.shape[3] not in (1, 3) and part.shape[1] in (1, 3):
            part = part.transpose(0, 2, 3, 1)
        if part.ndim != 4 or part.shape[3] not in (1, 3, 4):
            raise InputError(f"{self.file} holds arrays of {part.shape[1:]}, which are not images.")
        if part.dtype != np.uint8:
            part = np.rint(part.astype(np.float32) * (255 / white)).clip(max=255).astype(np.uint8)
        if part.shape[3] == 4:
            return np.array([as_array(over_white(as_image(image))) for image in part])
        return part
