"""What the formats that hold many images in one file have in common."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED
from knn_studio.storage import pixel_cache
from knn_studio.storage.cache import entry_folder
from knn_studio.storage.dataset import Dataset, Numbered, Skipped, Split, nothing_readable
from knn_studio.storage.images import MAX_PIXELS, as_image, fit
from knn_studio.storage.pixel_cache import BLOCK_BYTES, RECORD, Stored, Writer
from knn_studio.storage.working_size import working_shape

MAX_BYTES = 20 * 10**9
MAX_IMAGES = 20_000_000


class Block(NamedTuple):
    """(m, h, w, c) uint8 images with (m,) label values, negative for none."""

    images: np.ndarray
    labels: np.ndarray
    is_test: bool


@dataclass
class Findings:
    """What a reader learns beside the images. `classes` names the label values from 0 up."""

    classes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


# Takes a format's files, fills in the findings, and gives the training blocks before the others.
Reader = Callable[[list[Path], Findings], Iterator[Block]]


def read(path: Path, files: list[Path], reader: Reader, size: int | None) -> Steps[Dataset]:
    """The dataset at `path`, whose images, labels and names all come from `files`."""
    stamps = []
    for file in files:
        stamp = pixel_cache.stamp(file.name, file.stat())
        stamps.append(f"{file} {stamp or (yield from pixel_cache.content_key(file))}")
    entry = entry_folder("images", str(path), "native")
    native = yield from pixel_cache.load(entry)
    if not native or native.facts["stamps"] != stamps:
        native = yield from _store(path, entry, files, reader, stamps)
    shape = working_shape([native.shape], size)
    fitted = native
    if shape != native.shape:
        fitted = yield from _resized(entry_folder("images", str(path), shape), native, shape)
    facts, count = native.facts, len(native.records)
    classes, labels = _classes(native.records["label"], facts["classes"])
    return Dataset(
        path,
        classes,
        Split(fitted.images, labels, Numbered(facts["train_count"], range(count))),
        facts["train_count"],
        resized=fitted is not native,
        skipped=[Skipped(**file) for file in facts["skipped"]],
        notes=facts["notes"],
        originals=None if fitted is native else native.images,
        stored_keys=native.records["key"],
    )


def check_shape(file: Path, shape: Sequence[int], itemsize: int = 1) -> None:
    """Refuse an array by its header, before any of it is read."""
    if math.prod(shape) * itemsize > MAX_BYTES:
        raise InputError(f"{file} holds more than the limit of {MAX_BYTES // 10**9} GB.")
    if shape and shape[0] > MAX_IMAGES:
        raise InputError(f"{file} holds more than the limit of {MAX_IMAGES:,} images.")
    if math.prod(shape[1:3]) > MAX_PIXELS:
        raise InputError(f"{file} holds images over the limit of {MAX_PIXELS // 10**6} megapixels.")


def stream_rows(stream: IO[bytes], shape: Sequence[int], dtype: np.dtype) -> Iterator[np.ndarray]:
    """A C-ordered array that takes up the rest of a stream, some rows at a time."""
    row_bytes = math.prod(shape[1:]) * dtype.itemsize
    for part in blocks(shape[0], BLOCK_BYTES // max(row_bytes, 1024)):
        content = stream.read(wanted := (part.stop - part.start) * row_bytes)
        if len(content) < wanted:
            raise EOFError(f"it is too short for a shape of {list(shape)}")
        yield np.frombuffer(content, dtype).reshape(-1, *shape[1:])
    if stream.read(1):  # At its end, a compressed stream also tests its checksum.
        raise EOFError(f"it is too long for a shape of {list(shape)}")


def _store(
    path: Path, entry: Path, files: list[Path], reader: Reader, stamps: list[str]
) -> Steps[Stored]:
    findings = Findings()
    arriving = reader(files, findings)
    if (first := next(arriving, None)) is None:
        raise nothing_readable(path, findings.skipped)
    shape, records, count, train_count = first.images.shape[1:], [], 0, 0
    with Writer(entry, shape) as writer:
        for images, labels, is_test in chain([first], arriving):
            if images.shape[1:] != shape:
                raise InputError(f"{path} holds images of different sizes.")
            writer.append(images)
            records.append(part := np.zeros(len(images), RECORD))
            part["label"], part["native"] = labels, shape
            part["key"] = np.array([xxh3_64_intdigest(i.tobytes()) for i in _planes(images)], "u8")
            count += len(images)
            train_count += 0 if is_test else len(images)
            yield Progress(f"Read {count:,} images")
        facts = asdict(findings) | {"stamps": stamps, "train_count": train_count or count}
        stored = writer.finish(np.concatenate(records), **facts)
        writer.keep()
    return stored


def _planes(images: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2))


def _resized(entry: Path, native: Stored, shape: tuple[int, ...]) -> Steps[Stored]:
    old = yield from pixel_cache.load(entry)
    if old and np.array_equal(old.records, native.records):
        return old
    count = len(native.records)
    with Writer(entry, shape) as writer:
        for part in blocks(count, min(1000, BLOCK_BYTES // native.planes[0].size)):
            yield Progress("Resizing images", part.start, count)
            images = np.ascontiguousarray(native.images[part])
            writer.append(np.array([fit(as_image(image), shape) for image in images]))
        stored = writer.finish(native.records)
        writer.keep()
    return stored


def _classes(values: np.ndarray, names: list[str]) -> tuple[list[str], np.ndarray]:
    """Every named value is a class, and so is every other value that occurs."""
    present = np.union1d(values[values >= 0], np.arange(len(names)))
    classes = [names[value] if value < len(names) else str(value) for value in present.tolist()]
    # Edits and models know a class by its name, and even ImageNet has two called "crane".
    uses = Counter(classes)
    classes = [
        name if uses[name] == 1 else f"{name} ({value})"
        for name, value in zip(classes, present.tolist(), strict=True)
    ]
    return classes, np.where(values < 0, UNLABELED, np.searchsorted(present, values))
