"""Lists what a folder holds."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.dataset import Skipped
from knn_studio.storage.images import SUFFIXES, looks_like_image

LITTER = frozenset({"__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir", "$RECYCLE.BIN"})
# Camera raw files start as TIFF does, but only their thumbnail would be read.
UNSUPPORTED = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}
    | {".dcm", ".exr", ".ico", ".jxl", ".psd", ".svg", ".tga"}
)


@dataclass
class Contents:
    """The files below `root` in order, by their paths inside it, with `/` between the parts."""

    root: Path
    images: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def is_litter(name: str) -> bool:
    return name[0] == "." or name in LITTER


def walk(root: Path) -> Steps[Contents]:
    """Links are followed, but not back into a folder on the way here, or above it."""
    found = Contents(root)
    root.stat()
    yield from _visit(root, "", frozenset(root.resolve().parents), found)
    return found


def _visit(folder: Path, prefix: str, above: frozenset[Path], found: Contents) -> Steps[None]:
    if (real := folder.resolve()) in above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        found.skipped.append(Skipped(prefix or ".", str(error.strerror)))
        return
    for number, entry in enumerate(entries):
        if number % 2000 == 0:
            yield Progress(f"Found {len(found.images):,} images")
        if is_litter(own := entry.name):
            continue
        name, suffix = prefix + own, own[own.rfind(".") :].lower()
        try:
            if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110
                found.skipped.append(Skipped(name, "a link that leads nowhere"))
            elif entry.is_dir():
                yield from _visit(Path(entry), name + "/", above | {real}, found)
            elif suffix in SUFFIXES:
                found.images.append(name)
            elif suffix in UNSUPPORTED:
                found.skipped.append(Skipped(name, f"{suffix} images are not supported"))
            elif entry.is_file():
                (found.images if looks_like_image(entry.path) else found.others).append(name)
        except OSError as error:
            found.skipped.append(Skipped(name, str(error.strerror)))
