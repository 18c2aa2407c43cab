"""Matches the rows of CSV lists to image files."""

import os
import posixpath
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.dataset import Dataset, Skipped, amended
from knn_studio.storage.formats import files, layout
from knn_studio.storage.formats.layout import Place
from knn_studio.storage.formats.table import SUFFIXES, Row, read_rows
from knn_studio.storage.formats.walk import Contents, walk
from knn_studio.storage.images import SUFFIXES as IMAGE_SUFFIXES

MAX_LISTS = 20


def read(file: Path, size: int | None) -> Steps[Dataset]:
    """The images that one list names, in its order. Its paths start at its own folder."""
    yield Progress(f"Reading {file.name}")
    rows, root = read_rows(file), file.parent
    finder = _Finder(root)
    matched, skipped = yield from _match(file.name, rows, finder)
    names = [name for name, _ in matched]
    places = [
        Place(row.split or place.split, row.label)
        for (_, row), place in zip(matched, layout.places(names), strict=True)
    ]
    return amended((yield from files.read(file, root, names, places, size)), skipped)


def read_folder(path: Path, found: Contents, size: int | None) -> Steps[Dataset]:
    """Every image of a folder. Where its folders name no classes, the lists in it are asked."""
    places, skipped, notes = layout.places(found.images), [], []
    lists = [name for name in found.others if name.lower().endswith(SUFFIXES)]
    if len({place.label for place in places} - {None}) < 2 and len(lists) <= MAX_LISTS:
        listed: dict[str, Place] = {}
        finder = _Finder(found.root, found.images)
        # Kaggle's sample submission has made-up labels for the test images.
        for name in (name for name in lists if "submission" not in name.lower()):
            try:
                matched, missing = yield from _match(name, read_rows(found.root / name), finder)
            except InputError as error:
                skipped.append(Skipped(name, str(error).replace(f"{found.root}{os.sep}", "")[:-1]))
                continue
            if matched:
                split = layout.split_named(Path(name).stem)
                skipped += missing + _merge(listed, name, matched, split)
                notes.append(f"Labels are read from {name}.")
        if any(place.label for place in listed.values()):
            given = (listed.get(name, Place("", None)) for name in found.images)
            places = [
                Place(a.split or b.split, a.label) for a, b in zip(given, places, strict=True)
            ]
        else:
            notes = []
    dataset = yield from files.read(path, found.root, found.images, places, size)
    return amended(dataset, skipped, notes)


def _merge(
    listed: dict[str, Place], source: str, matched: list[tuple[str, Row]], split: str
) -> list[Skipped]:
    """Add one list's rows to what other lists say. Returns the rows that contradict them."""
    conflicts = []
    for name, row in matched:
        known = listed.get(name, Place("", None))
        if known.label and row.label and known.label != row.label:
            conflicts.append(Skipped(row.file, f"line {row.line} of {source} gives another label"))
        listed[name] = Place(known.split or row.split or split, known.label or row.label)
    return conflicts


def _match(
    source: str, rows: list[Row], finder: "_Finder"
) -> Steps[tuple[list[tuple[str, Row]], list[Skipped]]]:
    """Each row with the name of its file, and the rows that have none of their own."""
    matched: dict[tuple[str, str], tuple[str, Row]] = {}
    skipped, folder = [], posixpath.dirname(source)
    list_split = layout.split_named(Path(source).stem) or layout.TRAIN
    for number, row in enumerate(rows):
        if number % 2000 == 0:
            yield Progress("Finding the listed images", number, len(rows))
        names = yield from finder.candidates(folder, row.file)
        if len(names) > 1:
            names = _narrowed(names, row.split or list_split, row.label)
        if len(names) != 1:
            problem = f"{len(names)} files fit the name" if names else "no such image"
        elif (first := matched.setdefault((names[0], row.split), (names[0], row))[1]) is not row:
            problem = f"line {first.line} lists it already, as {first.label or 'unlabeled'}"
        else:
            continue
        skipped.append(Skipped(row.file or source, f"{problem} (line {row.line} of {source})"))
    return list(matched.values()), skipped


def _narrowed(names: list[str], split: str, label: str | None) -> list[str]:
    """Of namesakes, those in the folder of the row's split, and then of its class."""
    names = [n for n in names if split in map(layout.split_named, n.split("/")[:-1])] or names
    return [name for name in names if label in name.split("/")[:-1]] or names


class _Finder:
    """Finds files by a whole path, by the end of one, or by a name without its extension."""

    def __init__(self, root: Path, images: Sequence[str] | None = None) -> None:
        self._root, self._images = root, images
        self._only = None if images is None else set(images)
        self._by_stem: dict[str, list[str]] | None = None

    def candidates(self, folder: str, written: str) -> Steps[list[str]]:
        if not written:
            return []
        written = posixpath.normpath(written.replace("\\", "/"))
        direct = posixpath.normpath(posixpath.join(folder, written))
        if direct in self._only if self._only is not None else os.path.isfile(self._root / direct):  # noqa: PTH113
            inside = self._root.as_posix().rstrip("/") + "/"
            return [direct.removeprefix(inside)]
        if self._by_stem is None:
            self._by_stem = {}
            for name in self._images or (yield from walk(self._root)).images:
                own, stem, _ = _split(name)
                self._by_stem.setdefault(stem, []).append(name)
                self._by_stem.setdefault(f"{''.join(own[-1:])}/{stem}", []).append(name)
        folders, stem, suffix = _split(written)
        elsewhere = written.startswith("../") or bool(PureWindowsPath(written).anchor)
        # With the folder in the key, a `1.png` in each of many classes is not compared with all.
        keys = (f"{folders[-1]}/{stem}", f"/{stem}") if folders else (stem,)
        namesakes = (
            (n, _split(n)) for key in dict.fromkeys(keys) for n in self._by_stem.get(key, ())
        )
        fitting = [
            name
            for name, (own, _, own_suffix) in namesakes
            if suffix in ("", own_suffix) and self._same_place(folders, own, elsewhere)
        ]
        return [name for name in fitting if f"/{name}".endswith(f"/{written}")] or fitting

    def _same_place(self, written: list[str], own: list[str], elsewhere: bool) -> bool:
        """Whether one path is the end of the other. `cat/1.png` is never `dog/1.png`."""
        if not own and not elsewhere:
            own = [_folded(self._root.name)]
        return all(a == b for a, b in zip(reversed(written), reversed(own), strict=False))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _split(path: str) -> tuple[list[str], str, str]:
    """A path's folders, stem and image suffix, without regard to case."""
    *folders, name = _folded(path).split("/")
    stem, suffix = posixpath.splitext(name)
    return (folders, stem, suffix) if suffix in IMAGE_SUFFIXES else (folders, name, "")
